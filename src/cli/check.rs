//! `tiptilt check`

use std::path::PathBuf;

use super::options::SettingsOptions;
use super::{Exit, Failure, output};
use crate::signals::PlantKind;

/// Validate and print the merged settings
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt check tension --bench bench.toml --plant hardware")]
pub struct Arguments {
    /// A scenario file or a built-in name; without it, only the bench is checked
    scenario: Option<PathBuf>,
    /// The plant to check for. No device is opened
    #[arg(long, value_enum, default_value_t)]
    plant: PlantKind,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print JSON instead of TOML
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let loaded = arguments.settings.load(arguments.scenario.as_deref(), arguments.plant)?;
    if arguments.json {
        output::json(&loaded.settings);
    } else {
        output::result(toml::to_string(&loaded.settings).map_err(Failure::bad_input)?.trim_end());
    }
    Ok(Exit::Passed)
}
