//! Recordings: MCAP in and out, CSV in and out.

mod csv;
mod error;
mod log;
mod mcap;
mod series;
mod timeline;

pub use self::csv::{Mapping, Span, export_csv, signal_named};
pub use self::mcap::{Condition, Header, Note, RawRequest, Reader, Record, Recorder, is_mcap};
pub use error::RecordingError;
pub use log::Log;
pub use series::{Series, difference};
pub use timeline::Timeline;

/// The files in a run's folder.
pub const RECORDING_FILE: &str = "run.mcap";
pub const SUMMARY_FILE: &str = "summary.json";
pub const REPORT_FILE: &str = "report.html";
