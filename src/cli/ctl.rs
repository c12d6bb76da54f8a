//! `tiptilt ctl`

use super::{Exit, Failure};

/// Drive a running daemon
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
