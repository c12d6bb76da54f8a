//! `tiptilt home`

use super::{Exit, Failure};

/// Set the legs' zero
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
