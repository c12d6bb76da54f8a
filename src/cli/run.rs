//! `tiptilt run`

use super::{Exit, Failure};

/// Run one scenario
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
