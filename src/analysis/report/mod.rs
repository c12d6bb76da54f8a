//! A run's `summary.json` and `report.html`.

use std::fs;
use std::path::Path;

use super::{Summary, Trace};
use crate::recording::{Header, REPORT_FILE, RecordingError, SUMMARY_FILE};

/// Writes both into the run's folder.
pub fn write_results(
    dir: &Path,
    header: &Header,
    summary: &Summary,
    trace: &Trace,
) -> Result<(), RecordingError> {
    let path = dir.join(SUMMARY_FILE);
    let json = serde_json::to_string_pretty(summary).map_err(|error| RecordingError::write(&path, error))?;
    fs::write(&path, json + "\n").map_err(|error| RecordingError::write(&path, error))?;
    write_report(&dir.join(REPORT_FILE), header, summary, trace)
}

pub fn write_report(
    path: &Path,
    _header: &Header,
    summary: &Summary,
    _trace: &Trace,
) -> Result<(), RecordingError> {
    fs::write(path, summary.outcome.to_string()).map_err(|error| RecordingError::write(path, error))
}
