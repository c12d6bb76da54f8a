//! `tiptilt calibrate`

mod dialogue;
mod motion;
mod sensors;
mod session;

use crate::cli::options::SettingsOptions;
use crate::cli::{Exit, Failure};
use session::Session;

/// Calibrate a sensor, the legs, the level or the tether, and save the result in the bench file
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
    Legs(motion::Legs),
    Level(motion::Level),
    Tether(motion::Tether),
}

#[derive(clap::Args)]
struct Common {
    #[command(flatten)]
    settings: SettingsOptions,
    /// Never wait for Enter: move at once, and take each reading when it has changed and is steady
    #[arg(long, short)]
    yes: bool,
    /// Measure, moving the table if that takes it, but save nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    match arguments.subject {
        Subject::LoadCell(arguments) => arguments.run(),
        Subject::Camera(arguments) => arguments.run(),
        Subject::Legs(arguments) => arguments.run(),
        Subject::Level(arguments) => arguments.run(),
        Subject::Tether(arguments) => arguments.run(),
    }
    .map(|()| Exit::Passed)
}
