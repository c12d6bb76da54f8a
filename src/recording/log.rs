//! A run's signals in memory, whether they came from a recording, a CSV file or a simulation.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Header, Reader, Record, RecordingError, Timeline};
use crate::signals::{Entry, Row, Signal};

#[derive(Debug, Clone, Default)]
pub struct Log {
    /// For people: its path, or what made it.
    pub name: String,
    /// `None` for a CSV file.
    pub header: Option<Header>,
    /// What its user should be told, such as that it was cut.
    pub warnings: Vec<String>,
    times_s: Vec<f64>,
    columns: BTreeMap<Signal, Vec<f64>>,
}

impl Log {
    /// An empty log that keeps `signals` of each row.
    pub fn new(name: &str, header: Option<Header>, signals: &[Signal]) -> Self {
        let columns = signals.iter().map(|signal| (*signal, Vec::new())).collect();
        Self { name: name.to_owned(), header, columns, ..Self::default() }
    }

    /// A run from time zero on.
    pub fn open(path: &Path, signals: &[Signal]) -> Result<Self, RecordingError> {
        let mut reader = Reader::open(path)?.rows_only();
        let mut log = Self::new(&path.display().to_string(), Some(reader.header().clone()), signals);
        let mut timeline = Timeline::default();
        for record in &mut reader {
            if let Record::Entry(Entry::Tick(tick)) = record?
                && let Some(t_s) = timeline.observe(&tick)
            {
                log.push(t_s, &tick.row);
            }
        }
        log.warnings = reader.condition().warnings();
        Ok(log)
    }

    /// Times must not go back.
    pub fn push(&mut self, t_s: f64, row: &Row) {
        self.times_s.push(t_s);
        for (signal, column) in &mut self.columns {
            column.push(row[*signal]);
        }
    }

    /// The samples of a signal that have a value. `None` if there are none.
    pub fn series(&self, signal: Signal) -> Option<Series> {
        Series::new(self.times_s.iter().copied().zip(self.columns.get(&signal)?.iter().copied()))
    }
}

#[derive(Debug, Clone)]
pub struct Series {
    times_s: Vec<f64>,
    values: Vec<f64>,
}

impl Series {
    pub fn new(samples: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let (times_s, values): (Vec<_>, Vec<_>) = samples.filter(|(_, value)| value.is_finite()).unzip();
        (!times_s.is_empty()).then_some(Self { times_s, values })
    }

    pub fn at(&self, t_s: f64) -> Option<f64> {
        self.values.get(self.times_s.partition_point(|time_s| *time_s < t_s)).copied()
    }
}
