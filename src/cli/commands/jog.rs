//! `tiptilt jog`

use crate::cli::devices::Drive;
use crate::cli::options::SettingsOptions;
use crate::cli::{Exit, Failure, devices, output};
use crate::plants::hardware::Hardware;
use crate::session::open_to_jog;
use crate::signals::{Device, PlantKind};

/// The longest jog of a leg, so that a misplaced decimal point cannot drive it into its end stop.
const MAX_LEG_JOG_MM: f64 = 10.0;
const MAX_SPOOL_JOG_MM: f64 = 250.0;

/// Move one drive slowly by a given distance, whether or not it is homed
#[derive(clap::Args)]
#[command(
    allow_negative_numbers = true,
    after_help = "Example:\n  tiptilt jog pitch --by-mm -0.5 --bench lab/bench.toml"
)]
pub struct Arguments {
    drive: Drive,
    /// The distance: up to 10 mm for a leg, or 250 mm of tether. A positive value extends or pays out
    #[arg(long, value_name = "MM")]
    by_mm: f64,
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print the final position as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let Arguments { drive, by_mm, .. } = arguments;
    let (device, by_m) = (Device::from(drive), by_mm / 1e3);
    let max_mm = if drive == Drive::Spool { MAX_SPOOL_JOG_MM } else { MAX_LEG_JOG_MM };
    if !(-max_mm..=max_mm).contains(&by_mm) {
        return Err(Failure::bad_input(format_args!(
            "--by-mm is {by_mm}; jog {device} by at most {max_mm} at a time"
        )));
    }
    let guard = devices::guard()?;
    let mut drives = open_to_jog(&arguments.settings.load(None, PlantKind::Hardware)?)?;
    refuse_overtravel(&drives, device, by_m)?;
    match drives.jog(device, by_m, &|| guard.interrupts.stop_requested()) {
        Err(_) if guard.interrupts.stop_requested() => return Ok(Exit::Interrupted),
        moved => moved.map_err(Failure::fault)?,
    }

    let report = drives.drive_report(device);
    let (counts, position_m) =
        (report.map(|report| report.counts), report.and_then(|report| report.position_m));
    match (arguments.json, position_m) {
        (true, _) => {
            output::json(&serde_json::json!({ "drive": device, "counts": counts, "position_m": position_m }))
        }
        (_, Some(length_m)) if drive == Drive::Spool => {
            output::result(format_args!("The tether is {length_m:.4} m long."))
        }
        (_, Some(at_m)) => output::result(format_args!("{device} is {:+.3} mm from its zero.", at_m * 1e3)),
        (_, None) => {
            output::result(format_args!("{device} has moved. When the table is level, run `tiptilt home`."))
        }
    }
    Ok(Exit::Passed)
}

/// Refuses a jog that would exceed the drive's travel. A drive that is already past a limit may move back.
fn refuse_overtravel(drives: &Hardware, device: Device, by_m: f64) -> Result<(), Failure> {
    if drives.plan().drive(device).is_none() {
        return Err(Failure::bad_input(format_args!("the bench has no {device}; add drives.{device}")));
    }
    let to_m = drives.drive_report(device).and_then(|report| report.position_m).map(|from_m| from_m + by_m);
    match to_m.zip(drives.travel_m(device)) {
        Some((to_m, [min_m, max_m])) if (to_m < min_m && by_m < 0.0) || (to_m > max_m && by_m > 0.0) => {
            let limits = format!("its limits of {min_m:.4} to {max_m:.4} m");
            Err(Failure::bad_input(format_args!(
                "that would take {device} to {to_m:.4} m, past {limits}; jog less far"
            )))
        }
        _ => Ok(()),
    }
}
