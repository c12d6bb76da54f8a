//! `tiptilt compare`

use super::{Exit, Failure};

/// Compare two runs or logs, or one run with the twin
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
