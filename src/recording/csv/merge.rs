//! Puts a file's rows into a log, and merges those that share a time.

use super::error::CsvError;
use super::rows::Occurrences;
use crate::recording::Log;
use crate::signals::{Row, Signal};

/// The most rows that may share a time. More than this means that the column does not hold times.
const MAX_ROWS_AT_ONE_TIME: usize = 10_000;

/// Merges rows that have the same time. If their values conflict, as with a coarse clock, all are kept and
/// spread evenly up to the next time.
pub struct RowMerger {
    log: Log,
    signals: Vec<Signal>,
    /// The rows at the latest time.
    held: Vec<Row>,
    /// The interval between the latest time and the one before it.
    step_s: Option<f64>,
    spread: Occurrences,
}

impl RowMerger {
    pub fn new(log: Log) -> Self {
        Self {
            signals: log.signals().collect(),
            log,
            held: Vec::new(),
            step_s: None,
            spread: Occurrences::default(),
        }
    }

    pub fn push(&mut self, row: Row, line: u64) -> Result<(), CsvError> {
        let (to_s, count) = (row[Signal::Time], self.held.len());
        if let Some(last) = self.held.last_mut() {
            let from_s = last[Signal::Time];
            let disagrees =
                |signal: &Signal| last.get(*signal).zip(row.get(*signal)).is_some_and(|(a, b)| a != b);
            if to_s < from_s {
                return Err(CsvError::TimeGoesBack { line, from_s, to_s });
            } else if to_s > from_s {
                // Do not spread the rows over a gap that follows them.
                self.release(self.step_s.map_or(to_s - from_s, |step_s| step_s.min(to_s - from_s)));
                self.step_s = Some(to_s - from_s);
            } else if !self.signals.iter().any(disagrees) {
                last.merge(&row, f64::max);
                return Ok(());
            } else if count == MAX_ROWS_AT_ONE_TIME {
                return Err(CsvError::TimeStandsStill { line, rows: count });
            } else {
                self.spread.add(line);
            }
        }
        self.held.push(row);
        Ok(())
    }

    fn release(&mut self, over_s: f64) {
        let step_s = over_s / self.held.len() as f64;
        for (index, row) in self.held.drain(..).enumerate() {
            self.log.push(row[Signal::Time] + index as f64 * step_s, &row);
        }
    }

    pub fn finish(mut self) -> Result<Log, CsvError> {
        match (self.held.len(), self.step_s) {
            (0, _) => return Err(CsvError::NoRows),
            (rows @ 2.., None) => return Err(CsvError::OneTime { rows }),
            (_, step_s) => self.release(step_s.unwrap_or(0.0)),
        }
        let what = "rows that repeat a time with other values were spread up to the next time";
        self.log.warnings.extend(self.spread.warning(what));
        Ok(self.log)
    }
}
