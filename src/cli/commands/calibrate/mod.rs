//! `tiptilt calibrate`

mod context;
mod dialogue;
mod motion;
mod sensors;

use crate::cli::{Exit, Failure};

/// Calibrate a sensor, the table or the tether, and save the result in the bench file
///
/// On a new bench, go through them in the order below. A result that fails its sanity check changes nothing.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt calibrate load-cell --bench lab/bench.toml")]
pub struct Arguments {
    #[command(subcommand)]
    subject: Subject,
}

#[derive(clap::Subcommand)]
enum Subject {
    LoadCell(sensors::LoadCell),
    Camera(sensors::Camera),
    Lag(motion::Lag),
    Legs(motion::Legs),
    Level(motion::Level),
    Tether(motion::Tether),
    Flatness(motion::Flatness),
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    match arguments.subject {
        Subject::LoadCell(arguments) => arguments.run(),
        Subject::Camera(arguments) => arguments.run(),
        Subject::Lag(arguments) => arguments.run(),
        Subject::Flatness(arguments) => arguments.run(),
        Subject::Legs(arguments) => arguments.run(),
        Subject::Level(arguments) => arguments.run(),
        Subject::Tether(arguments) => arguments.run(),
    }
    .map(|()| Exit::Passed)
}
