//! A run's signals in memory, whether they came from a recording, a CSV file or a simulation.

use std::sync::Arc;

use super::column::Column;
use super::{Header, Series};
use crate::signals::{Outcome, Row, Signal, State};

/// Whether a run reached its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    /// The run was complete, as far as the log shows.
    Whole,
    Faulted,
    /// The run was interrupted, or its recording was truncated.
    Aborted,
}

/// Selected signals over a whole run.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// The log's name in messages: its path, or what produced it.
    pub name: String,
    /// The recording's header, or `None` for a CSV file.
    pub header: Option<Header>,
    /// Warnings for the user, such as that the recording was truncated.
    pub warnings: Vec<String>,
    /// The run's verdict. It is `None` unless the log is a recording.
    pub outcome: Option<Outcome>,
    has_faulted: bool,
    /// The rows' times. They and the columns are shared with each series, since copies would triple a long
    /// run's memory.
    times_s: Arc<Vec<f64>>,
    columns: Vec<(Signal, Arc<Column>)>,
}

impl Log {
    /// An empty log that keeps `signals` of each row.
    pub fn new(name: &str, header: Option<Header>, signals: &[Signal]) -> Self {
        let columns = signals.iter().map(|signal| (*signal, Arc::default())).collect();
        Self { name: name.to_owned(), header, columns, ..Self::default() }
    }

    /// Appends a row. One that is not later than the last is ignored.
    pub fn push(&mut self, t_s: f64, row: &Row) {
        self.has_faulted |= row[Signal::State] == f64::from(State::Faulted as u8);
        if t_s.is_finite() && self.times_s.last().is_none_or(|last_s| t_s > *last_s) {
            for (signal, column) in &mut self.columns {
                Arc::make_mut(column).push(self.times_s.len(), row[*signal]);
            }
            Arc::make_mut(&mut self.times_s).push(t_s);
        }
    }

    /// Erases a signal's values within the given time spans, which must be in order.
    pub(super) fn erase(&mut self, signal: Signal, spans_s: &[[f64; 2]]) {
        let is_erased = |t_s: f64| {
            spans_s
                .get(spans_s.partition_point(|span_s| span_s[1] < t_s))
                .is_some_and(|span_s| span_s[0] <= t_s)
        };
        for (_, column) in self.columns.iter_mut().filter(|(own, _)| *own == signal) {
            let rows = self.times_s.iter().enumerate();
            *column = Arc::new(
                rows.map(|(row, t_s)| if is_erased(*t_s) { f64::NAN } else { column.get(row) }).collect(),
            );
        }
    }

    /// The times of the first and last rows.
    pub fn span_s(&self) -> [f64; 2] {
        [self.times_s.first(), self.times_s.last()].map(|t_s| t_s.copied().unwrap_or(0.0))
    }

    /// How the run ended. A fault counts even if the scenario expected it.
    pub fn completeness(&self) -> Completeness {
        match self.outcome {
            _ if self.has_faulted => Completeness::Faulted,
            Some(Outcome::Fault) => Completeness::Faulted,
            Some(Outcome::Aborted) => Completeness::Aborted,
            _ => Completeness::Whole,
        }
    }

    /// The signals that the log keeps.
    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        self.columns.iter().map(|(signal, _)| *signal)
    }

    /// A signal's column. It is looked up by name, because a signal's index can differ between runs.
    fn values(&self, signal: Signal) -> Option<&Arc<Column>> {
        self.columns.iter().find(|(own, _)| own.name() == signal.name()).map(|(_, values)| values)
    }

    /// A signal as a series, or `None` if it never has a value.
    pub fn series(&self, signal: Signal) -> Option<Series> {
        let series = Series::new(self.times_s.clone(), self.values(signal)?.clone())?;
        Some(if signal == Signal::Yaw { series.unwrapped() } else { series })
    }

    /// The floater's position `[x_m, y_m]` in each row.
    pub fn path_m(&self) -> impl Iterator<Item = [f64; 2]> {
        let columns = [Signal::X, Signal::Y].map(|signal| self.values(signal));
        (0..self.times_s.len())
            .map(move |row| columns.map(|column| column.map_or(f64::NAN, |column| column.get(row))))
    }
}
