//! `tiptilt test`

use super::{Exit, Failure};

/// Run folders of scenarios as an acceptance suite
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
