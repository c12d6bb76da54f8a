//! `tiptilt level`

use crate::cli::options::SettingsOptions;
use crate::cli::remote::DaemonOptions;
use crate::cli::{Exit, Failure, devices, output, remote};
use crate::session::Session;
use crate::session::runtime::Interrupts;
use crate::signals::PlantKind;

/// Halt the spool and level the table, even with a fault latched
///
/// This needs only the drives, so it can be a service's stop hook. It moves nothing during an emergency stop,
/// and does not move a leg that has lost its zero.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt level --bench lab/bench.toml")]
pub struct Arguments {
    #[command(flatten)]
    settings: SettingsOptions,
    /// Level even if the bench's state file cannot be read. First make sure that nobody is near the table
    #[arg(long)]
    ignore_state: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    daemon: DaemonOptions,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let guard = devices::guard()?;
    let result = level(&arguments, &guard.interrupts);
    match (&result, arguments.json) {
        (_, true) => output::json(&serde_json::json!({ "level": result.is_ok() })),
        (Ok(()), false) => output::result("The table is level."),
        (Err(_), false) => {}
    }
    result.map(|()| Exit::Passed)
}

fn level(arguments: &Arguments, interrupts: &Interrupts) -> Result<(), Failure> {
    let loaded = arguments.settings.load(None, PlantKind::Hardware)?;
    let Some(client) = arguments.daemon.find(&loaded, "level", interrupts)? else {
        return Ok(Session::open_to_level(&loaded, arguments.ignore_state, interrupts)?.level()?);
    };
    // Levelling needs no control lease, so wait for it only if asked to.
    if arguments.daemon.wait.is_some() {
        remote::await_control(&client, arguments.daemon.wait, true, interrupts)?;
    }
    let levelled = client.post("/level", &serde_json::json!({}));
    remote::release_control(&client);
    Ok(levelled.map(drop)?)
}
