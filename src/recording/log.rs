//! A run's signals in memory, whether they came from a recording, a CSV file or a simulation.

use super::{Header, Series};
use crate::signals::{Row, Signal};

/// Some signals of a whole run.
#[derive(Debug, Clone, Default)]
pub struct Log {
    /// For people: its path, or what made it.
    pub name: String,
    /// `None` for a CSV file.
    pub header: Option<Header>,
    /// What its user should be told, such as that it was cut.
    pub warnings: Vec<String>,
    times_s: Vec<f64>,
    columns: Vec<(Signal, Vec<f64>)>,
}

impl Log {
    /// An empty log that keeps `signals` of each row.
    pub fn new(name: &str, header: Option<Header>, signals: &[Signal]) -> Self {
        let columns = signals.iter().map(|signal| (*signal, Vec::new())).collect();
        Self { name: name.to_owned(), header, columns, ..Self::default() }
    }

    /// In order of time.
    pub fn push(&mut self, t_s: f64, row: &Row) {
        self.times_s.push(t_s);
        for (signal, column) in &mut self.columns {
            column.push(row[*signal]);
        }
    }

    /// The signals that it keeps.
    pub fn signals(&self) -> impl Iterator<Item = Signal> {
        self.columns.iter().map(|(signal, _)| *signal)
    }

    /// By name, since two runs may have one signal in different columns.
    fn values(&self, signal: Signal) -> Option<&Vec<f64>> {
        self.columns.iter().find(|(own, _)| own.name() == signal.name()).map(|(_, values)| values)
    }

    /// `None` if the signal never has a value.
    pub fn series(&self, signal: Signal) -> Option<Series> {
        let series =
            Series::new(self.times_s.iter().zip(self.values(signal)?).map(|(t_s, value)| [*t_s, *value]))?;
        Some(if signal == Signal::Yaw { series.unwrapped() } else { series })
    }

    /// `[x_m, y_m]` of each row.
    pub fn path_m(&self) -> impl Iterator<Item = [f64; 2]> {
        let [x_m, y_m] = [Signal::X, Signal::Y].map(|signal| self.values(signal).into_iter().flatten());
        x_m.zip(y_m).map(|(x_m, y_m)| [*x_m, *y_m])
    }
}
