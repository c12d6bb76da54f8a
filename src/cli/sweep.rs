//! `tiptilt sweep`

use super::{Exit, Failure};

/// Run a scenario over a grid or Monte Carlo draws of its settings
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
