//! `tiptilt init`

use super::{Exit, Failure};

/// Write a commented bench file and scenarios to start from
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
