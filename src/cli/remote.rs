//! Helpers for the commands that go through a daemon.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::thread::sleep;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{Exit, Failure, numbers, output, verdict};
use crate::daemon::api::{ErrorCode, ScenarioChoice, StoredRun};
use crate::daemon::{Client, ClientError};
use crate::session::runtime::Interrupts;
use crate::session::{Folder, Run};
use crate::settings;
use crate::settings::{BuiltIn, Loaded};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct TokenOptions {
    /// A file with the daemon's token [default: the environment variable TIPTILT_TOKEN]
    #[arg(long, value_name = "FILE", global = true)]
    token_file: Option<PathBuf>,
}

impl TokenOptions {
    pub fn read(&self) -> Result<Option<String>, Failure> {
        Ok(match &self.token_file {
            Some(path) => Some(settings::read_text(path)?.trim().to_owned()),
            None => std::env::var("TIPTILT_TOKEN").ok().filter(|token| !token.is_empty()),
        })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "If a daemon holds the bench")]
pub struct DaemonOptions {
    /// How long to wait for control of the bench
    #[arg(long, value_name = "SECONDS", value_parser = numbers::seconds)]
    pub wait: Option<f64>,
    #[command(flatten)]
    token: TokenOptions,
}

impl DaemonOptions {
    /// The daemon that holds this bench's devices, if one does.
    pub fn find(
        &self,
        loaded: &Loaded,
        command: &str,
        interrupts: &Interrupts,
    ) -> Result<Option<Client>, Failure> {
        let Some(bench_path) = &loaded.bench_path else { return Ok(None) };
        let name = format!("{command}-{}", std::process::id());
        let client = Client::holding(bench_path, &name, self.token.read()?, interrupts)?;
        Ok(client.inspect(|client| tracing::info!("going through the daemon at {}", client.url())))
    }
}

impl From<ClientError> for Failure {
    fn from(error: ClientError) -> Self {
        use ErrorCode::{NotInControl, Refused, Unavailable};
        match &error {
            ClientError::Refused(refusal)
                if !matches!(refusal.code, NotInControl | Refused | Unavailable) =>
            {
                Self::bad_input(error)
            }
            ClientError::Interrupted { .. } => Self { exit: Exit::Interrupted, message: error.to_string() },
            _ => Self::fault(error),
        }
    }
}

/// Takes control, waiting up to `wait_s` for it to be free. With `when_idle`, it also waits until nothing is
/// armed.
pub fn await_control(
    client: &Client,
    wait_s: Option<f64>,
    when_idle: bool,
    interrupts: &Interrupts,
) -> Result<(), Failure> {
    let started = Instant::now();
    while !interrupts.stop_requested() {
        let is_last_try = started.elapsed().as_secs_f64() >= wait_s.unwrap_or(0.0);
        if is_last_try || !when_idle || client.get("/status")?["recording"].is_null() {
            match client.post("/control", &json!({})) {
                Err(ClientError::Refused(refusal))
                    if refusal.code == ErrorCode::NotInControl && !is_last_try => {}
                result => return Ok(result.map(drop)?),
            }
        }
        sleep(POLL_INTERVAL);
    }
    Err(Failure { exit: Exit::Interrupted, message: "interrupted while waiting for control".into() })
}

pub fn release_control(client: &Client) {
    let _ = client.post("/control/release", &json!({}));
}

/// Builds the request to start a scenario. `scenario` is a file or a built-in name.
pub fn choice(scenario: &Path, set: Vec<String>, seed: Option<u64>) -> Result<ScenarioChoice, Failure> {
    let is_built_in = BuiltIn::SCENARIOS.named_by(scenario).is_some();
    let toml = (!is_built_in).then(|| settings::read_text(scenario)).transpose()?;
    Ok(ScenarioChoice {
        name: scenario.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        toml,
        set,
        seed,
    })
}

/// The overrides that make the daemon load the scenario as it was loaded here: environment variables, `--set`
/// flags, and absolute paths for baselines and trajectories.
pub fn overrides(loaded: &Loaded, flags: &[String]) -> Vec<String> {
    let variables = settings::variables()
        .into_iter()
        .map(|(name, value)| format!("{}={value}", settings::key_of_variable(&name)));
    let baselines = loaded.settings.scenario.checks_and_metrics().filter_map(|(key, check)| {
        let path = std::path::absolute(check.baseline.as_ref()?).ok()?;
        Some(format!("{key}.baseline={}", json!(path.to_str()?)))
    });
    let trajectories = loaded.settings.scenario.steps.iter().enumerate().filter_map(|(index, step)| {
        let path = std::path::absolute(step.trajectory.as_ref()?).ok()?;
        Some(format!("step[{index}].trajectory={}", json!(path.to_str()?)))
    });
    variables.chain(flags.iter().cloned()).chain(baselines).chain(trajectories).collect()
}

/// Waits for control and starts the scenario. A running scenario needs no client, so control is released at
/// once.
pub fn start(
    client: &Client,
    choice: &ScenarioChoice,
    wait_s: Option<f64>,
    interrupts: &Interrupts,
) -> Result<Value, Failure> {
    await_control(client, wait_s, true, interrupts)?;
    let started = client.post("/scenario", choice);
    if let Err(ClientError::Interrupted { .. }) = started {
        // The daemon may still start the scenario, which would then run unattended.
        client.post("/stop", &json!({}))?;
    }
    release_control(client);
    Ok(started?)
}

/// Polls a scenario until it ends. `started` is the daemon's reply to starting it. An interrupt aborts the
/// scenario.
pub fn follow(
    client: &Client,
    started: Value,
    interrupts: &Interrupts,
) -> Result<(StoredRun, PathBuf), Failure> {
    let name =
        started["recording"].as_str().or(started["last_run"]["name"].as_str()).unwrap_or_default().to_owned();
    let mut status = started;
    while status["recording"] == name {
        sleep(POLL_INTERVAL);
        status = match (!interrupts.stop_requested()).then(|| client.get("/status")) {
            None | Some(Err(ClientError::Interrupted { .. })) => client.post("/stop", &json!({}))?,
            Some(status) => status?,
        };
    }
    let stored =
        if status["last_run"]["name"] == name { status["last_run"].take() } else { client.run(&name)? };
    let dir = Path::new(status["runs_dir"].as_str().unwrap_or_default()).join(name);
    Ok((serde_json::from_value(stored).map_err(Failure::fault)?, dir))
}

/// Prints the verdict as `tiptilt run` does, after copying the run to `out`.
pub fn conclude(
    client: &Client,
    (stored, dir): (StoredRun, PathBuf),
    out: Option<PathBuf>,
    json: bool,
) -> Result<Exit, Failure> {
    if let Some(out) = &out {
        copy(client, &stored, out)?;
    }
    let summary = stored.summary.ok_or_else(|| Failure::fault("the run was cut; see the daemon's log"))?;
    let run = Run { summary, dir: out.unwrap_or(dir), saved: Ok(()) };
    if json {
        output::json(&run.summary);
    } else {
        output::result(verdict::describe(&run));
    }
    Ok(run.summary.outcome.into())
}

pub fn copy(client: &Client, stored: &StoredRun, out: &Path) -> Result<(), Failure> {
    Folder::Exactly(out.to_owned()).check_free().map_err(Failure::bad_input)?;
    let failed = |error| Failure::fault(format_args!("cannot write to {}: {error}", out.display()));
    fs::create_dir_all(out).map_err(failed)?;
    for name in &stored.files {
        let path = out.join(Path::new(name).file_name().unwrap_or_default());
        let mut file = File::create_new(path).map_err(failed)?;
        for chunk in client.download(&stored.name, name) {
            file.write_all(&chunk?).map_err(failed)?;
        }
    }
    Ok(())
}
