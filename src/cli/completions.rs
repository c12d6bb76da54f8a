//! `tiptilt completions`

use super::{Exit, Failure};

/// Print shell completions
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
