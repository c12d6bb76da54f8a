//! `tiptilt check`

use super::{Exit, Failure};

/// Validate and print the merged settings
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
