//! `tiptilt report`

use super::{Exit, Failure};

/// Rebuild a run's report
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
