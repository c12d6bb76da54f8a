//! `tiptilt home`

use serde_json::{Map, json};

use crate::cli::devices::Drive;
use crate::cli::options::SettingsOptions;
use crate::cli::{Exit, Failure, devices, output};
use crate::plants::hardware::{Access, no_drives};
use crate::signals::{Device, PlantKind};

/// Set the legs' present positions as their zero. Level the table with `tiptilt jog` first; this moves
/// nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt home --bench lab/bench.toml")]
pub struct Arguments {
    /// Home only this leg: roll or pitch
    #[arg(hide_possible_values = true)]
    leg: Option<Drive>,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print each leg's zero as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let legs = match arguments.leg {
        Some(Drive::Spool) => {
            return Err(Failure::bad_input("the spool has no zero; set tether.length_m instead"));
        }
        Some(leg) => vec![leg.into()],
        None => vec![Device::Roll, Device::Pitch],
    };
    let loaded = arguments.settings.load(None, PlantKind::Hardware)?;
    devices::bench_path(&loaded)?;
    loaded.settings.bench.drives.as_ref().ok_or_else(|| loaded.locate(no_drives()))?;
    let mut drives = devices::open(&loaded, Access::Drives)?;
    drives.await_drives();
    drives.home(&legs).map_err(Failure::fault)?;

    let zeros = legs.iter().filter_map(|&leg| Some((leg, drives.drive_report(leg)?.counts)));
    if arguments.json {
        let zeros = zeros.map(|(leg, counts)| (leg.to_string(), json!({ "zero_counts": counts })));
        output::json(&zeros.collect::<Map<_, _>>());
    } else {
        zeros
            .for_each(|(leg, counts)| output::result(format_args!("{leg} has its zero at {counts} counts.")));
    }
    Ok(Exit::Passed)
}
