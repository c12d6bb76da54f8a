//! Recordings: MCAP in and out, CSV in and out.

mod container;
mod cycle_message;
mod error;
mod export;
mod header;
mod log;
mod messages;
mod part;
mod reader;
mod recorder;
mod row_message;
mod series;
mod table;
#[cfg(test)]
mod tests;
mod timeline;

pub use container::is_mcap;
pub use error::RecordingError;
pub use export::{Span, export_csv};
pub use header::Header;
pub use log::Log;
pub use messages::{Note, RawRequest};
pub use reader::{Condition, Reader, Record};
pub use recorder::Recorder;
pub use series::{Series, difference};
pub use table::{Mapping, signal_named};
pub use timeline::Timeline;

/// The files in a run's folder.
pub const RECORDING_FILE: &str = "run.mcap";
pub const SUMMARY_FILE: &str = "summary.json";
pub const REPORT_FILE: &str = "report.html";
