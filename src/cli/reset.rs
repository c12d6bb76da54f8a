//! `tiptilt reset`

use super::{Exit, Failure};

/// Clear a latched fault
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
