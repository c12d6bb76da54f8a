//! `tiptilt reset`

use crate::cli::options::SettingsOptions;
use crate::cli::remote::DaemonOptions;
use crate::cli::{Exit, Failure, devices, output, remote};
use crate::daemon::Client;
use crate::plants::hardware::StateFile;
use crate::session::runtime::Interrupts;
use crate::session::{Cleared, Session};
use crate::signals::{FaultSet, PlantKind};

/// Clear latched faults and the drives' alarms. This moves nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt reset --bench lab/bench.toml")]
pub struct Arguments {
    #[command(flatten)]
    settings: SettingsOptions,
    /// Print the cleared faults and the remaining problems as JSON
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
        let latched = StateFile::of(&loaded.settings.bench, Some(bench_path))
            .load()
            .map_err(Failure::bad_input)?
            .faults;
        report(latched, &reset_through(&client, arguments.daemon.wait, &guard.interrupts)?, arguments.json);
        return Ok(Exit::Passed);
    }
    let Cleared { cleared, kept, complaints, has_alarm } =
        Session::open_to_reset(&loaded, &guard.interrupts)?.reset(guard.interrupts.stops())?;
    let mut remaining: Vec<_> = complaints.iter().map(|(drive, why)| format!("{drive}: {why}")).collect();
    remaining.extend(kept.iter().map(|fault| format!("{fault} stays latched until its cause is gone")));
    report(cleared, &remaining, arguments.json);
    Ok(if kept.is_empty() && !has_alarm { Exit::Passed } else { Exit::Fault })
}

/// Resets through the daemon, and returns whatever still prevents arming.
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
