//! Recordings as MCAP files, written and read.

mod cycle_message;
mod file;
mod header;
mod messages;
mod part;
mod reader;
mod recorder;
pub(super) mod row_message;
#[cfg(test)]
mod tests;

pub use file::is_mcap;
pub use header::Header;
pub use messages::{Note, RawRequest};
pub use reader::{Condition, Reader, Record};
pub use recorder::Recorder;
