//! `tiptilt sweep`

use std::path::{Path, PathBuf};

use clap::value_parser;

use crate::cli::batch::BatchOptions;
use crate::cli::options::{ControllerOption, SettingsOptions};
use crate::cli::{Exit, Failure, devices, numbers, output, progress};
use crate::recording::REPORT_FILE;
use crate::session::{Folder, Options};
use crate::settings::variables;
use crate::signals::Outcome;
use crate::workflows::sweep::{
    CSV_FILE, MAX_RUNS, Shard, Shards, Sweep, SweepDefinition, SweepResults, VariedSetting, percent,
};

const RANDOM_RUNS: u64 = 100;

/// Run a scenario many times on the twin, over a grid or a random sample of settings
#[derive(clap::Args)]
#[command(after_help = "Values for --vary:\n  \
    A,B,C                  a grid of any TOML values\n  \
    linear(FROM,TO,COUNT)  a grid in equal steps; log(FROM,TO,COUNT) in equal ratios\n  \
    uniform(LOW,HIGH)      drawn for each run; also loguniform(LOW,HIGH), integer(LOW,HIGH),\n                         \
    normal(MEAN,DEVIATION) and choice(A,B,...)\n\n\
    Examples:\n  tiptilt sweep position-lqr --vary twin.table.lag_s=0.1,0.2,0.4 --runs 20\n  \
    tiptilt sweep tension --vary 'twin.floater.mass_kg=uniform(0.9,1.1)' --runs 1000\n  \
    tiptilt sweep tension --runs 1000 --shard 1/2 --out part-1\n  \
    tiptilt sweep --merge part-1 part-2 --out whole")]
pub struct Arguments {
    /// A scenario file, or a built-in name such as tension
    #[arg(required_unless_present = "merge")]
    scenario: Option<PathBuf>,
    /// A setting and the values that it takes; may be repeated
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<VariedSetting>,
    /// Runs per grid point, each with its own noise and random values [default: 1 for grids alone, else 100]
    #[arg(long, value_name = "N", value_parser = value_parser!(u64).range(1..=MAX_RUNS))]
    runs: Option<u64>,
    /// The seed for every run's random values and noise
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    /// Exit with 1 if the fraction of runs that pass is below this
    #[arg(long, value_name = "SHARE", default_value_t = 1.0, value_parser = numbers::within(0.0, 1.0))]
    min_pass_rate: f64,
    /// How many of the worst cases to show
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = value_parser!(u16).range(..=100))]
    worst: u16,
    /// Run gains that are unstable in the bench's model, instead of counting them as refused
    #[arg(long)]
    allow_unstable: bool,
    /// Run only the Ith of N parts, counting from 1
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Merge the result folders of all the shards, instead of running anything
    #[arg(long, value_name = "DIR", num_args = 1.., conflicts_with_all = [
        "scenario", "vary", "runs", "seed", "min_pass_rate", "worst", "allow_unstable", "shard", "bench", "overrides", "controller"
    ])]
    merge: Vec<PathBuf>,
    /// The folder for the results [default: a new folder under ./runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    batch: BatchOptions,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    controller: ControllerOption,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(mut arguments: Arguments) -> Result<Exit, Failure> {
    arguments.settings.overrides.extend(arguments.controller.assignment());
    let folder = Folder::chosen(arguments.out.clone());
    let (results, dir) = match &arguments.scenario {
        Some(scenario) => sweep(&arguments, scenario, &folder)?,
        None => Shards::gather(&arguments.merge)
            .and_then(|shards| shards.merge(&folder))
            .map_err(Failure::bad_input)?,
    };
    if arguments.json {
        output::json(&results)
    } else {
        output::result(describe(&results, &dir))
    }
    if arguments.shard.is_some() && results.outcome != Outcome::Aborted {
        // Exit with 0 whatever the results, so that a merge job that depends on the shards still runs.
        output::notice("note: this shard is complete; `tiptilt sweep --merge` gives the sweep's verdict");
        return Ok(Exit::Passed);
    }
    Ok(results.outcome.into())
}

fn sweep(
    arguments: &Arguments,
    scenario: &Path,
    folder: &Folder,
) -> Result<(SweepResults, PathBuf), Failure> {
    let Arguments { ref vary, ref settings, seed, allow_unstable, min_pass_rate, .. } = *arguments;
    let is_random = vary.is_empty() || vary.iter().any(VariedSetting::is_random);
    let definition = SweepDefinition {
        scenario: scenario.to_owned(),
        bench: settings.bench.clone(),
        variables: variables(),
        set: settings.overrides.clone(),
        vary: vary.clone(),
        runs: arguments.runs.unwrap_or(if is_random { RANDOM_RUNS } else { 1 }),
        seed,
        allow_unstable,
        min_pass_rate,
        worst: arguments.worst.into(),
    };
    let sweep = Sweep::plan(definition).map_err(Failure::bad_input)?;
    let dir = sweep.claim(folder).map_err(Failure::bad_input)?;
    let (batch, shard) = (arguments.batch.start()?, arguments.shard.unwrap_or(Shard::WHOLE));

    let bar = progress::of_runs(sweep.runs_in(shard));
    let guard = devices::guard()?;
    let results = sweep.run(shard, &dir, &batch, &guard.interrupts, &|| bar.inc(1));
    drop((bar, guard));
    Ok((results.map_err(Failure::fault)?, dir))
}

fn describe(results: &SweepResults, dir: &Path) -> String {
    let outcome = results.outcome.to_string().to_uppercase();
    let mut lines =
        vec![format!("{outcome} {} on the {}: {}", results.title(), results.plant, results.message())];
    let mut section = |title: &str, items: Vec<String>| {
        if !items.is_empty() {
            lines.push(format!("\n{title}:"));
            lines.extend(items);
        }
    };
    let causes = results.causes.iter().map(|cause| {
        format!("  {:>6} {:7}  such as {}", cause.runs, cause.first.outcome, cause.first.message)
    });
    section("Why runs did not pass", causes.collect());
    let influences = results
        .sensitivity
        .iter()
        .filter_map(|one| Some(format!("  {:>6}  {}", percent(one.influence?), one.key)));
    section("Share of the margin's variance that each setting explains", influences.collect());
    let worst = results.worst.iter().map(|case| {
        let margin = case.margin.map(|margin| format!(", margin {}", percent(margin))).unwrap_or_default();
        format!("  run {}, {}{margin}: {}\n    {}", case.run, case.outcome, case.message, case.command)
    });
    section("Worst cases", worst.collect());
    lines.push(format!("\nReport: {}", dir.join(REPORT_FILE).display()));
    lines.push(format!("Runs: {}", dir.join(CSV_FILE).display()));
    lines.join("\n")
}
