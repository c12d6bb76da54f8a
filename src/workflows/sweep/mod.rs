//! Runs one scenario many times on the twin, over grids and distributions of its settings.
//!
//! A run depends only on the sweep's [`SweepDefinition`] and its own number. Rows are written to the CSV file
//! in order, and the results are computed from that file, so they do not depend on threads or shards.

mod command;
mod definition;
mod files;
mod merge;
mod page;
mod parameter;
mod results;
mod rows;
mod runner;
mod sensitivity;
mod shard;
mod statistics;
#[cfg(test)]
mod tests;
mod values;

pub use definition::{MAX_RUNS, SweepDefinition};
pub use merge::Shards;
pub use parameter::VariedSetting;
pub use results::{SweepResults, percent};
pub use rows::CSV_FILE;
pub use runner::Sweep;
pub use shard::Shard;
