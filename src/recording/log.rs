//! A run's signals in memory, whether they came from a recording, a CSV file or a simulation.

use std::sync::Arc;

use super::column::Column;
use super::{Header, Series};
use crate::signals::{Outcome, Row, Signal, State};

/// Whether a run went on to its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Completeness {
    /// As far as the log tells.
    Whole,
    Faulted,
    /// Interrupted, or its recording was cut.
    Aborted,
}

/// Some signals of a whole run.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// For people: its path, or what made it.
    pub name: String,
    /// `None` for a CSV file.
    pub header: Option<Header>,
    /// What its user should be told, such as that it was cut.
    pub warnings: Vec<String>,
    /// The verdict on the run. `None` unless it is a recording.
    pub outcome: Option<Outcome>,
    has_faulted: bool,
    /// These are shared with its series, which would otherwise triple a long run's memory.
    times_s: Arc<Vec<f64>>,
    columns: Vec<(Signal, Arc<Column>)>,
}

impl Log {
    /// An empty log that keeps `signals` of each row.
    pub fn new(name: &str, header: Option<Header>, signals: &[Signal]) -> Self {
        let columns = signals.iter().map(|signal| (*signal, Arc::default())).collect();
        Self { name: name.to_owned(), header, columns, ..Self::default() }
    }

    /// In order of time. A row that is not later than the last is left out.
    pub fn push(&mut self, t_s: f64, row: &Row) {
        self.has_faulted |= row[Signal::State] == f64::from(State::Faulted as u8);
        if t_s.is_finite() && self.times_s.last().is_none_or(|last_s| t_s > *last_s) {
            for (signal, column) in &mut self.columns {
                Arc::make_mut(column).push(self.times_s.len(), row[*signal]);
            }
            Arc::make_mut(&mut self.times_s).push(t_s);
        }
    }

    /// Takes away a signal's values within some spans of time, which are in order.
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

    /// From its first row to its last.
    pub fn span_s(&self) -> [f64; 2] {
        [self.times_s.first(), self.times_s.last()].map(|t_s| t_s.copied().unwrap_or(0.0))
    }

    /// A fault counts even if its scenario expected it.
    pub fn completeness(&self) -> Completeness {
        match self.outcome {
            _ if self.has_faulted => Completeness::Faulted,
            Some(Outcome::Fault) => Completeness::Faulted,
            Some(Outcome::Aborted) => Completeness::Aborted,
            _ => Completeness::Whole,
        }
    }

    /// The signals that it keeps.
    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        self.columns.iter().map(|(signal, _)| *signal)
    }

    /// By name, since two runs may have one signal in different columns.
    fn values(&self, signal: Signal) -> Option<&Arc<Column>> {
        self.columns.iter().find(|(own, _)| own.name() == signal.name()).map(|(_, values)| values)
    }

    /// `None` if the signal never has a value.
    pub fn series(&self, signal: Signal) -> Option<Series> {
        let series = Series::new(self.times_s.clone(), self.values(signal)?.clone())?;
        Some(if signal == Signal::Yaw { series.unwrapped() } else { series })
    }

    /// `[x_m, y_m]` of each row.
    pub fn path_m(&self) -> impl Iterator<Item = [f64; 2]> {
        let columns = [Signal::X, Signal::Y].map(|signal| self.values(signal));
        (0..self.times_s.len())
            .map(move |row| columns.map(|column| column.map_or(f64::NAN, |column| column.get(row))))
    }
}
