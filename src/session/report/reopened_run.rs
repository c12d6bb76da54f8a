//! Reads a recorded run again, to rebuild its verdict and its report.

use std::path::Path;

use super::page;
use super::trace::Trace;
use crate::controller::scenario::Ending;
use crate::recording::{Condition, Header, Reader, Record, RecordingError};
use crate::session::verdict::{Judge, RunEnd, Summary};
use crate::signals::{Entry, Timing};

/// A run as read back from its recording, with all that its report needs.
pub struct ReopenedRun {
    pub header: Header,
    /// The summary that the run ended with. A truncated recording has none, so it is judged on the data that
    /// it has.
    pub summary: Summary,
    pub condition: Condition,
    trace: Trace,
}

impl ReopenedRun {
    /// Reads a recording. `progress` is called with the fraction that has been read, from 0 to 1.
    pub fn of(run: &Path, progress: &dyn Fn(f64)) -> Result<Self, RecordingError> {
        let mut reader = Reader::open(run)?;
        let header = reader.header().clone();
        let (mut judge, mut trace, mut timing) = (
            Judge::lenient(&header.settings, &header.signals),
            Trace::new(&header.settings.bench, &header.signals),
            Timing::default(),
        );
        let mut end = RunEnd::default();
        reader.visit(progress, |record| match record {
            Record::Entry(entry) => {
                judge.observe(&entry);
                trace.observe(&entry);
                end.log.observe(&entry);
                if let Entry::Tick(tick) = entry
                    && trace.run_clock.has_started()
                {
                    timing.cycles += 1;
                    timing.missed += u64::from(tick.readings.missed_cycles);
                }
            }
            Record::Note(note) => trace.note(&note),
            Record::Request(_) => {}
        })?;
        let condition = reader.condition().clone();
        let summary = match reader.summary() {
            Some(json) => serde_json::from_str(json).map_err(|error| {
                let what =
                    format!("its summary cannot be read ({error}); open it with tiptilt {}", header.version);
                RecordingError::content(run, what)
            })?,
            None => {
                (end.log.ending, end.detail) = (Some(Ending::Cut), condition.warnings().into_iter().next());
                judge.conclude(&header, &end, timing)
            }
        };
        Ok(Self { header, summary, condition, trace })
    }

    pub fn report(&self) -> String {
        page::report(&self.header, &self.summary, &self.trace, &self.condition)
    }
}
