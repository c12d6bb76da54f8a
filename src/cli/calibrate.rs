//! `tiptilt calibrate`

use super::{Exit, Failure};

/// Calibrate a sensor, the level, the legs or the tether
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
