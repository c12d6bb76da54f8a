//! `tiptilt schema`

use super::{Exit, Failure};

/// Print a JSON Schema for editors
#[derive(clap::Args)]
pub struct Arguments {}

pub fn run(_arguments: Arguments) -> Result<Exit, Failure> {
    Err(Failure::bad_input("not built yet"))
}
