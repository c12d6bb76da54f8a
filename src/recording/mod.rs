//! Recordings: MCAP in and out, CSV in and out.

mod csv;
mod error;
mod log;
mod mcap;
mod open;
mod run_clock;
mod series;

pub use self::csv::{Mapping, Span, export_csv};
pub use self::mcap::{Condition, Header, Note, RawRequest, Reader, Record, Recorder, is_mcap};
pub use error::RecordingError;
pub use log::Log;
pub use open::known_signals;
pub use run_clock::RunClock;
pub use series::{Series, difference};

/// The files in a run's folder.
pub const RECORDING_FILE: &str = "run.mcap";
pub const SUMMARY_FILE: &str = "summary.json";
pub const REPORT_FILE: &str = "report.html";
