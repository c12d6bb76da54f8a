//! Reading and writing of recordings, as MCAP and as CSV.

mod column;
mod csv;
mod error;
mod files;
mod log;
mod mcap;
mod open;
mod orbit_units;
mod run_clock;
mod series;

pub use self::csv::{Mapping, Span, Units, as_text, export_csv};
pub use self::mcap::{Condition, Header, Note, RawRequest, Reader, Record, Recorder, is_mcap};
pub use error::RecordingError;
pub use files::{RECORDING_FILE, REPORT_FILE, SUMMARY_FILE};
pub use log::{Completeness, Log};
pub use open::known_signals;
pub use orbit_units::orbit_factor;
pub use run_clock::RunClock;
pub use series::{Series, difference};
