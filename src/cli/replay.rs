//! `tiptilt replay`

use super::{Exit, Failure};

/// Recompute every command of a run
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
