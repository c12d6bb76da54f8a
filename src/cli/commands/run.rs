//! `tiptilt run`

use std::path::PathBuf;

use crate::cli::labels::LabelOptions;
use crate::cli::options::{ControllerOption, SettingsOptions, variant};
use crate::cli::remote::DaemonOptions;
use crate::cli::run_progress::RunProgress;
use crate::cli::{Exit, Failure, devices, output, remote, verdict};
use crate::session::{self, Environment, Folder, Options, Plan, RunOptions};
use crate::signals::PlantKind;

/// Run one scenario
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tiptilt run position-lqr\n  \
    tiptilt run tension --plant hardware --bench bench.toml --out runs/first")]
pub struct Arguments {
    /// A scenario file, or a built-in name such as position-lqr
    scenario: PathBuf,
    /// The plant to run the scenario on
    #[arg(long, value_parser = variant::<PlantKind>(), default_value_t)]
    plant: PlantKind,
    /// The run's folder, which must not already hold a run [default: a new folder under ./runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The seed for a simulated bench's noise
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Run the twin in real time, as the other plants always do
    #[arg(long)]
    realtime: bool,
    /// Allow gains that are unstable in the bench's model
    #[arg(long)]
    allow_unstable: bool,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    controller: ControllerOption,
    #[command(flatten)]
    labels: LabelOptions,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    daemon: DaemonOptions,
}

pub fn run(mut arguments: Arguments) -> Result<Exit, Failure> {
    arguments.settings.overrides.extend(arguments.controller.assignment());
    arguments.settings.overrides.extend(arguments.labels.assignment());
    let Arguments { plant, seed, realtime, allow_unstable, .. } = arguments;
    let loaded = arguments.settings.load(Some(&arguments.scenario), plant)?;
    let plan = Plan::new(loaded, Options { plant, seed, real_time: realtime, allow_unstable })?;
    plan.approved.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    if arguments.controller.assignment().is_some() && !plan.settings().hands_over() {
        tracing::warn!("the controller is not used, since no step has mode = \"external\"");
    }
    let folder = Folder::chosen(arguments.out.clone());

    let run_progress = RunProgress::new(&plan);
    let guard = devices::guard()?;
    if plant == PlantKind::Hardware
        && let Some(client) = arguments.daemon.find(&plan.loaded, "run", &guard.interrupts)?
    {
        folder.check_free().map_err(Failure::bad_input)?;
        let set = remote::overrides(&plan.loaded, &arguments.settings.overrides);
        let choice = remote::choice(&arguments.scenario, set, Some(seed))?;
        match remote::start(&client, &choice, arguments.daemon.wait, &guard.interrupts) {
            Ok(started) => {
                let run = remote::follow(&client, started, &guard.interrupts)?;
                return remote::conclude(&client, run, arguments.out, arguments.json);
            }
            // Fall through: the local run finds the bench busy or latched, and writes a summary saying so.
            Err(refusal) if refusal.exit == Exit::Fault => tracing::error!("the daemon: {}", refusal.message),
            Err(failure) => return Err(failure),
        }
    }
    let environment = Environment::new(&guard.interrupts).watched_by(run_progress);
    let result = session::run(&plan, &mut None, &environment, RunOptions::recorded_in(folder));
    drop((environment, guard));
    let run = result?;

    if arguments.json {
        output::json(&run.summary);
    } else {
        output::result(verdict::describe(&run));
    }
    run.saved.map_err(Failure::fault)?;
    Ok(run.summary.outcome.into())
}
