//! `tiptilt ctl`

mod order;
mod show;

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::{Value, json};

use crate::cli::remote::TokenOptions;
use crate::cli::{Exit, Failure, devices, numbers, output, remote};
use crate::daemon::{Client, DEFAULT_ADDRESS};
use crate::session::runtime::exit_on_ctrl_c;
use order::Order;

/// Control a running daemon
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt ctl arm\n  tiptilt ctl position 0.1 -0.05\n  tiptilt ctl stop")]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The daemon's address
    #[arg(long, global = true, env = "TIPTILT_URL", default_value = DEFAULT_ADDRESS)]
    url: String,
    /// The client name under which to hold the control lease
    #[arg(long, global = true, value_name = "NAME", env = "TIPTILT_CLIENT", default_value = "ctl")]
    client: String,
    /// How long to wait if another client has control
    #[arg(long, global = true, value_name = "SECONDS", value_parser = numbers::seconds)]
    wait: Option<f64>,
    #[command(flatten)]
    token: TokenOptions,
    /// Print the daemon's answer as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Show the state, the faults, the devices and who has control
    Status,
    #[command(flatten)]
    Order(Order),
    /// Run a scenario and print its verdict. Ctrl-C aborts it
    Run {
        /// A scenario file, or a built-in name
        scenario: PathBuf,
        /// Override one setting; may be repeated
        #[arg(long, value_name = "KEY=VALUE")]
        set: Vec<String>,
        /// The seed for a simulated bench's noise
        #[arg(long, value_name = "N")]
        seed: Option<u64>,
        /// Return as soon as the scenario has started
        #[arg(long)]
        detach: bool,
    },
    /// List past runs, newest first
    Runs,
    /// Copy a run's recording, summary and report
    Fetch {
        /// The run's name, as `ctl runs` lists it
        name: String,
        /// The folder to copy into, which must not already hold a run
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Print telemetry until interrupted. If this client has control, it keeps it meanwhile
    Watch {
        /// Samples per second
        #[arg(long, value_name = "HZ", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..=1000))]
        rate_hz: u16,
        /// End after this many samples
        #[arg(long, value_name = "N")]
        count: Option<usize>,
    },
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    // Only `ctl run` has anything to stop on Ctrl-C. The other subcommands just exit.
    let guard = match arguments.command {
        Command::Run { .. } => Some(devices::guard()?),
        _ => exit_on_ctrl_c().map(|()| None).map_err(Failure::fault)?,
    };
    let interrupts = guard.as_ref().map(|guard| guard.interrupts.clone()).unwrap_or_default();
    let client = Client::new(&arguments.url, &arguments.client, arguments.token.read()?, &interrupts);
    let print = |answer: &Value, in_words: fn(&Value) -> String| match arguments.json {
        true => output::json(answer),
        false => output::result(in_words(answer)),
    };
    match arguments.command {
        Command::Status => print(&client.get("/status")?, show::status),
        Command::Order(order) => {
            let (path, body) = order.request()?;
            if arguments.wait.is_some() && order.needs_control() {
                remote::await_control(&client, arguments.wait, false, &interrupts)?;
            }
            let answer = client.post(path, &body)?;
            // Release control once the bench is at rest, so that other clients need not wait.
            if path != "/control" && matches!(answer["state"].as_str(), Some("idle" | "stopping" | "faulted"))
            {
                remote::release_control(&client);
            }
            print(&answer, if answer["loops"].is_array() { show::preview } else { show::headline });
            if answer["accepted"] == json!(false) {
                return Ok(Exit::BadInput);
            }
        }
        Command::Run { scenario, set, seed, detach } => {
            let choice = remote::choice(&scenario, set, seed)?;
            let started = remote::start(&client, &choice, arguments.wait, &interrupts)?;
            if !detach {
                let run = remote::follow(&client, started, &interrupts)?;
                return remote::conclude(&client, run, None, arguments.json);
            }
            print(&started, show::headline);
        }
        Command::Runs => print(&client.get("/runs")?, show::runs),
        Command::Fetch { name, out } => {
            let stored = client.run(&name)?;
            remote::copy(&client, &serde_json::from_value(stored.clone()).map_err(Failure::fault)?, &out)?;
            print(&stored, show::run);
        }
        Command::Watch { rate_hz, count } => watch(&client, rate_hz.into(), count, arguments.json)?,
    }
    Ok(Exit::Passed)
}

fn watch(client: &Client, rate_hz: f64, mut count: Option<usize>, json: bool) -> Result<(), Failure> {
    // Unlike the WebSocket, this request distinguishes a wrong token from an unreachable daemon.
    client.get("/status")?;
    for frame in client.telemetry(rate_hz) {
        let frame = frame?;
        if frame["type"] == "status" {
            continue;
        }
        output::result(if json { frame.to_string() } else { show::frame(&frame) });
        count = count.map(|left| left.saturating_sub(usize::from(frame["type"] == "sample")));
        if output::has_ended() || count == Some(0) {
            return Ok(());
        }
    }
    Err(Failure::fault("the daemon closed the connection"))
}
