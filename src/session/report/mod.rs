//! A run's `summary.json` and `report.html`.

mod events;
mod extremes;
mod page;
mod payload_trace;
mod plots;
mod reopened_run;
mod trace;

use std::path::Path;

use serde::Serialize;

use super::verdict::Summary;
use crate::recording::{Condition, Header, REPORT_FILE, RecordingError, SUMMARY_FILE};
use page::report;
pub use reopened_run::ReopenedRun;
pub use trace::Trace;

/// Writes the summary and the report into the run's folder.
pub fn write_results(
    dir: &Path,
    header: &Header,
    summary: &Summary,
    trace: &Trace,
) -> Result<(), RecordingError> {
    write_json(&dir.join(SUMMARY_FILE), summary)?;
    let condition = Condition { cut: None, dropped: summary.dropped_records };
    write_file(&dir.join(REPORT_FILE), &report(header, summary, trace, &condition))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), RecordingError> {
    let json = serde_json::to_string_pretty(value).map_err(|error| RecordingError::write(path, error))?;
    write_file(path, &(json + "\n"))
}

/// Writes a file atomically, so that a script never reads half a verdict and a full disk keeps the old one.
pub fn write_file(path: &Path, content: &str) -> Result<(), RecordingError> {
    crate::settings::write_atomically_unsynced(path, content)
        .map_err(|error| RecordingError::write(path, error))
}
