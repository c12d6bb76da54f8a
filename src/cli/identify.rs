//! `tiptilt identify`

use super::{Exit, Failure};

/// Fit the bench's parameters to recordings
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
