//! `tiptilt benchmark`

use super::{Exit, Failure};

/// Time the twin's bare stepping
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
