//! `tiptilt level`

use super::options::SettingsOptions;
use super::{Exit, Failure, devices, output};

/// Halt the spool and bring the table to level, even with a fault latched
///
/// It needs only the drives, so it serves as a service's stop hook. It moves nothing under an emergency stop,
/// and leaves a leg that has lost its zero where it is.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt level --bench lab/bench.toml")]
pub struct Arguments {
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let _guard = devices::guard()?;
    let result = devices::open_to_move(&arguments.settings)
        .and_then(|mut drives| drives.level().map_err(Failure::fault));
    match (&result, arguments.json) {
        (_, true) => output::json(&serde_json::json!({ "level": result.is_ok() })),
        (Ok(()), false) => output::result("The table is level."),
        (Err(_), false) => {}
    }
    result.map(|()| Exit::Passed)
}
