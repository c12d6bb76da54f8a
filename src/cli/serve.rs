//! `tiptilt serve`

use super::{Exit, Failure};

/// Run the daemon, with its console and API
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
