//! `tiptilt test`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use crate::cli::batch::BatchOptions;
use crate::cli::labels::LabelOptions;
use crate::cli::options::{ControllerOption, SettingsOptions, variant};
use crate::cli::{Exit, Failure, devices, output, progress};
use crate::controller::safety::advice;
use crate::recording::RecordingError;
use crate::session::{Folder, Options};
use crate::settings::Layers;
use crate::signals::PlantKind;
use crate::workflows::suite::{
    CaseResult, Discovery, INDEX_FILE, ScenarioFilter, Suite, SuiteProgress, SuiteResults, discover,
    read_requirements,
};

const MAX_NOTICES: usize = 20;

/// Run folders of scenarios as an acceptance suite
///
/// Every scenario is validated before the first one runs. On the twin they run in parallel. A real bench runs
/// them one at a time, returns to the start between them, and stops at the first unexpected fault.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tiptilt test scenarios --junit results.xml\n  \
    tiptilt test scenarios --tag smoke --plant hardware --bench bench.toml")]
pub struct Arguments {
    /// Scenario files, folders to search, or built-in names
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The plant to run the scenarios on
    #[arg(long, value_parser = variant::<PlantKind>(), default_value_t)]
    plant: PlantKind,
    #[command(flatten)]
    filter: ScenarioFilter,
    /// Validate the scenarios and list those that would run, without running them
    #[arg(long, conflicts_with_all = ["out", "junit"])]
    list: bool,
    /// The folder for the runs and the index [default: a new folder under ./runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Also write the JUnit XML to this file
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// CSV file of requirements, with the columns id and text; a requirement that no check covers fails the
    /// suite
    #[arg(long, value_name = "FILE")]
    requirements: Option<PathBuf>,
    /// The seed for a simulated bench's noise, in every scenario
    #[arg(long, value_name = "N", default_value_t = Options::default().seed)]
    seed: u64,
    #[command(flatten)]
    batch: BatchOptions,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    controller: ControllerOption,
    #[command(flatten)]
    labels: LabelOptions,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(mut arguments: Arguments) -> Result<Exit, Failure> {
    arguments.settings.overrides.extend(arguments.controller.assignment());
    arguments.settings.overrides.extend(arguments.labels.assignment());
    arguments.junit.as_deref().map_or(Ok(()), |path| output::refuse_overwrite(path, "--junit"))?;
    let requirements =
        arguments.requirements.as_deref().map(read_requirements).transpose()?.unwrap_or_default();
    let suite = plan(&arguments)?;
    if arguments.list {
        let names: Vec<_> = suite.plans().map(|(name, _)| name).collect();
        if arguments.json {
            output::json(&names)
        } else {
            output::result(names.join("\n"))
        }
        return Ok(Exit::Passed);
    }
    suite.try_laws()?;
    let folder = Folder::chosen(arguments.out);
    let dir = suite.claim(&folder).map_err(Failure::bad_input)?;
    let junit = arguments.junit.as_deref().map(create).transpose()?;
    let batch = arguments.batch.start()?;

    let display = ProgressDisplay {
        bar: progress::of_runs(suite.plans().count() as u64),
        logs: arguments.plant != PlantKind::Twin,
    };
    let guard = devices::guard()?;
    let results = suite.run(&dir, &requirements, &batch, &guard.interrupts, &display);
    let mut saved = results.save(&dir);
    if let Some((mut file, path)) = junit.zip(arguments.junit) {
        let written = file.write_all(results.junit(&dir).as_bytes());
        saved = saved.and(written.map_err(|error| RecordingError::write(&path, error)));
    }
    drop((display, guard));
    results.warning().inspect(|warning| output::notice(format_args!("warning: {warning}")));

    if arguments.json {
        output::json(&results)
    } else {
        output::result(describe(&results, &dir))
    }
    saved.map_err(Failure::fault)?;
    Ok(results.outcome.into())
}

fn plan(arguments: &Arguments) -> Result<Suite, Failure> {
    let Arguments { plant, seed, .. } = *arguments;
    let bench = Layers::read(&arguments.settings.sources(None))?;
    let Discovery { scenarios, passed_over, mut errors, .. } = discover(&arguments.paths, &bench);
    for (path, why) in passed_over.iter().take(MAX_NOTICES) {
        output::notice(format_args!(
            "note: passing over {}, which is not a scenario ({why})",
            path.display()
        ));
    }
    if passed_over.len() > MAX_NOTICES {
        output::notice(format_args!("note: passing over {} more", passed_over.len() - MAX_NOTICES));
    }
    if scenarios.is_empty() && errors.is_empty() {
        return Err(Failure::bad_input(
            "no scenario was found; a scenario is a .toml file with a duration_s",
        ));
    }
    let options = Options { plant, seed, ..Options::default() };
    let chosen = arguments.filter.choose(scenarios);
    // The filter may have been meant for a file that failed to load, so report those errors instead.
    let chosen =
        if errors.is_empty() { chosen.map_err(Failure::bad_input)? } else { chosen.unwrap_or_default() };
    let suite = match Suite::plan(chosen, &bench, options) {
        Ok(suite) if errors.is_empty() => suite,
        planned => {
            errors.extend(planned.err().into_iter().flatten());
            errors.iter().for_each(|error| output::notice(format_args!("error: {error}")));
            return Err(Failure::bad_input(
                "nothing was run; mend the files above, or move them out of the suite",
            ));
        }
    };
    if suite.plans().next().is_none() {
        return Err(Failure::bad_input(format_args!(
            "none of the scenarios runs on the {plant}; see their `plants`"
        )));
    }
    for (name, plan) in suite.plans() {
        plan.approved.warnings.iter().for_each(|warning| tracing::warn!("{name}: {warning}"));
    }
    if suite.plans().any(|(_, plan)| !plan.conditions.equipment.camera) {
        tracing::warn!("without a camera, the floater is not returned to its start between runs");
    }
    Ok(suite)
}

/// Creates the JUnit file before anything moves, so that a bad path fails early and a killed suite does not
/// leave an old verdict behind.
fn create(path: &Path) -> Result<File, Failure> {
    (path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create(path)))
        .map_err(|error| Failure::bad_input(RecordingError::write(path, error)))
}

fn describe(results: &SuiteResults, dir: &Path) -> String {
    let mut lines = Vec::new();
    for case in &results.cases {
        lines.push(case.to_string());
        let faults = case.summary.iter().flat_map(|summary| &summary.faults).filter(|fault| !fault.expected);
        lines.extend(faults.map(|fault| format!("        {}: {}", fault.name, advice(fault.name))));
    }
    if !results.requirements.is_empty() {
        lines.push("\nRequirements:".to_owned());
        lines.extend(results.requirements.iter().map(ToString::to_string));
    }
    let outcome = results.outcome.to_string().to_uppercase();
    lines.push(format!(
        "\n{outcome} on the {}: {}, in {:.1} s",
        results.plant,
        results.message(),
        results.wall_s
    ));
    lines.push(format!("Reports: {}", dir.join(INDEX_FILE).display()));
    lines.join("\n")
}

struct ProgressDisplay {
    bar: ProgressBar,
    /// Whether to log each scenario. A suite on the twin ends too quickly for that to be useful.
    logs: bool,
}

impl SuiteProgress for ProgressDisplay {
    fn started(&self, name: &str) {
        self.bar.set_message(name.to_owned());
        if self.logs {
            self.bar.suspend(|| tracing::info!("running {name}"));
        }
    }

    fn finished(&self, result: &CaseResult) {
        self.bar.inc(1);
        if self.logs {
            self.bar.suspend(|| tracing::info!("{result}"));
        }
    }
}
