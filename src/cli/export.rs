//! `tiptilt export`

use super::{Exit, Failure};

/// Write a run as CSV, one row a cycle
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
