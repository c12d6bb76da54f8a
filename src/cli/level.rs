//! `tiptilt level`

use super::{Exit, Failure};

/// Bring the table to level
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
