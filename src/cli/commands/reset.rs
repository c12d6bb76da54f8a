//! `tiptilt reset`

use crate::cli::options::SettingsOptions;
use crate::cli::remote::DaemonOptions;
use crate::cli::{Exit, Failure, devices, output, remote};
use crate::daemon::Client;
use crate::plants::hardware::{Access, BenchState, Hardware};
use crate::session::runtime::Interrupts;
use crate::signals::{Device, DriveCondition, Fault, FaultSet, Plant, PlantKind};

/// Clear latched faults and the drives' alarms. This moves nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt reset --bench lab/bench.toml")]
pub struct Arguments {
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print what was cleared, and what still stands in the way, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    daemon: DaemonOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let loaded = arguments.settings.load(None, PlantKind::Hardware)?;
    let bench_path = devices::bench_path(&loaded)?;
    let guard = devices::guard()?;
    if let Some(client) = arguments.daemon.find(&loaded, "reset", &guard.interrupts)? {
        let latched = BenchState::load(bench_path).map_err(Failure::bad_input)?.faults;
        report(latched, &reset_through(&client, arguments.daemon.wait, &guard.interrupts)?, arguments.json);
        return Ok(Exit::Passed);
    }
    // While it is open no run can latch a fault, which would then be cleared unseen.
    let mut drives =
        loaded.settings.bench.drives.as_ref().map(|_| devices::open(&loaded, Access::Drives)).transpose()?;
    if let Some(drives) = &mut drives {
        drives.await_drives();
        devices::refuse_emergency_stop(drives)?;
        drives.clear_alarms();
    }
    let present = drives.as_ref().map(present_faults).unwrap_or_default();
    let (mut cleared, mut kept) = (FaultSet::NONE, FaultSet::NONE);
    let clear = |state: &mut BenchState| {
        cleared = state.faults.iter().filter(|fault| !present.contains(*fault)).collect();
        kept = state.faults.iter().filter(|fault| present.contains(*fault)).collect();
        state.faults = kept;
    };
    BenchState::update(bench_path, clear).map_err(Failure::bad_input)?;

    let mut remaining = drives.as_ref().map(complaints).unwrap_or_default();
    remaining.extend(kept.iter().map(|fault| format!("{fault} stays latched until its cause is gone")));
    report(cleared, &remaining, arguments.json);
    Ok(if kept.is_empty() && !present.contains(Fault::DriveAlarm) { Exit::Passed } else { Exit::Fault })
}

/// The faults whose causes the drives show. The sensors are not opened, and are checked when arming.
fn present_faults(drives: &Hardware) -> FaultSet {
    let configured = Device::DRIVES.into_iter().filter(|device| drives.equipment().has(*device));
    let fault = |device| match drives.drive_report(device).map(|report| report.condition) {
        None => Some(Fault::DriveSilent),
        Some(DriveCondition::Alarm(_)) => Some(Fault::DriveAlarm),
        Some(DriveCondition::Unhomed) => Some(Fault::DriveRestarted),
        Some(DriveCondition::Ready) => None,
    };
    configured.filter_map(fault).collect()
}

/// Returns what still stands in the way of arming.
fn reset_through(
    client: &Client,
    wait_s: Option<f64>,
    interrupts: &Interrupts,
) -> Result<Vec<String>, Failure> {
    remote::await_control(client, wait_s, true, interrupts)?;
    let status = client.post("/reset", &serde_json::json!({}));
    remote::release_control(client);
    Ok(status?["blocker"].as_str().map(str::to_owned).into_iter().collect())
}

fn report(cleared: FaultSet, remaining: &[String], json: bool) {
    if json {
        output::json(&serde_json::json!({ "cleared": cleared, "remaining": remaining }));
    } else {
        cleared.iter().for_each(|fault| output::result(format_args!("Cleared {fault}.")));
        if cleared.is_empty() {
            output::result(if remaining.is_empty() {
                "No fault was latched."
            } else {
                "Nothing was cleared."
            });
        }
        remaining.iter().for_each(|complaint| output::notice(format_args!("warning: {complaint}")));
    }
}

fn complaints(drives: &Hardware) -> Vec<String> {
    let is_ready =
        |device| drives.drive_report(device).is_some_and(|report| report.condition == DriveCondition::Ready);
    let unready = Device::DRIVES.into_iter().filter(|&device| !is_ready(device));
    unready.filter_map(|device| Some(format!("{device}: {}", drives.diagnose(device)?))).collect()
}
