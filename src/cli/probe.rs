//! `tiptilt probe`

use super::{Exit, Failure};

/// Read the configured devices and diagnose them, moving nothing
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
