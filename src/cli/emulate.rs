//! `tiptilt emulate`

use super::{Exit, Failure};

/// Serve the twin on a pty, UDP and Modbus
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
