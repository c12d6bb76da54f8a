//! `tiptilt tune`

use super::{Exit, Failure};

/// Print designed gains, poles and margins
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
