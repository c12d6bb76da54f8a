//! A run's signals in memory, whether they came from a recording, a CSV file or a simulation.

use std::collections::BTreeMap;
use std::path::Path;

use super::{Header, Mapping, Reader, Record, RecordingError, Series, Timeline, csv, is_mcap};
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

    /// A run from time zero on, or a CSV file, which `mappings` may describe. `progress` is told
    /// how much has been read, from 0 to 1.
    pub fn open(
        path: &Path,
        signals: &[Signal],
        mappings: &[Mapping],
        progress: &dyn Fn(f64),
    ) -> Result<Self, RecordingError> {
        let mut log = Self::new(&path.display().to_string(), None, signals);
        if path.is_dir() || path.extension().is_some_and(|extension| extension == "mcap") || is_mcap(path) {
            log.read_recording(path, progress)?;
        } else {
            csv::read(path, mappings, progress, &mut log)?;
        }
        Ok(log)
    }

    fn read_recording(&mut self, path: &Path, progress: &dyn Fn(f64)) -> Result<(), RecordingError> {
        let mut reader = Reader::open(path)?.rows_only();
        let mut timeline = Timeline::default();
        reader.visit(progress, |record| {
            if let Record::Entry(Entry::Tick(tick)) = record
                && let Some(t_s) = timeline.observe(&tick)
            {
                self.push(t_s, &tick.row);
            }
        })?;
        self.header = Some(reader.header().clone());
        self.warnings = reader.condition().warnings();
        if !timeline.has_started() {
            let why = self.warnings.first().map_or("`tiptilt report` says why", String::as_str);
            let what =
                format!("has no cycle from time zero on ({why}); `tiptilt export` gives what there is");
            return Err(RecordingError::content(path, what));
        }
        Ok(())
    }

    /// In order of time.
    pub fn push(&mut self, t_s: f64, row: &Row) {
        self.times_s.push(t_s);
        for (signal, column) in &mut self.columns {
            column.push(row[*signal]);
        }
    }

    pub(super) fn keeps(&self, signal: Signal) -> bool {
        self.columns.contains_key(&signal)
    }

    /// `None` if the signal never has a value.
    pub fn series(&self, signal: Signal) -> Option<Series> {
        let series = Series::new(
            self.times_s.iter().zip(self.columns.get(&signal)?).map(|(t_s, value)| [*t_s, *value]),
        )?;
        Some(if signal == Signal::Yaw { series.unwrapped() } else { series })
    }

    /// `[x_m, y_m]` of each row.
    pub fn path_m(&self) -> impl Iterator<Item = [f64; 2]> {
        let [x_m, y_m] = [Signal::X, Signal::Y].map(|signal| self.columns.get(&signal).into_iter().flatten());
        x_m.zip(y_m).map(|(x_m, y_m)| [*x_m, *y_m])
    }
}
