//! The names of the files in a run's folder.

pub const RECORDING_FILE: &str = "run.mcap";
pub const SUMMARY_FILE: &str = "summary.json";
pub const REPORT_FILE: &str = "report.html";
