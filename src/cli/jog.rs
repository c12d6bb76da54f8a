//! `tiptilt jog`

use super::{Exit, Failure};

/// Move one drive by hand
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
