//! `tiptilt check`

use std::path::PathBuf;

use crate::cli::options::{ControllerOption, SettingsOptions, variant};
use crate::cli::{Exit, Failure, output};
use crate::plants::hardware::bus_period_s;
use crate::session::{Conditions, Options, Plan, RehearsalVerdict, preflight, rehearse};
use crate::settings::{Scenario, Settings, Step};
use crate::signals::{Mode, PlantKind};

const TRIAL_TENSION_N: f64 = 0.08;

/// Validate and print the merged settings, and rehearse the scenario on the twin
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt check tension --bench bench.toml --plant hardware")]
pub struct Arguments {
    /// A scenario file or a built-in name; without it, only the bench is checked
    scenario: Option<PathBuf>,
    /// The plant to check for; no device is opened
    #[arg(long, value_parser = variant::<PlantKind>(), default_value_t)]
    plant: PlantKind,
    /// Warn about gains that are unstable in the bench's model, instead of refusing them
    #[arg(long)]
    allow_unstable: bool,
    #[command(flatten)]
    settings: SettingsOptions,
    #[command(flatten)]
    controller: ControllerOption,
    /// Print JSON instead of TOML
    #[arg(long)]
    json: bool,
}

pub fn run(mut arguments: Arguments) -> Result<Exit, Failure> {
    arguments.settings.overrides.extend(arguments.controller.assignment());
    let Arguments { plant, allow_unstable, .. } = arguments;
    let loaded = arguments.settings.load(arguments.scenario.as_deref(), plant)?;
    let plan = Plan::new(loaded, Options { plant, allow_unstable, ..Options::default() })?;
    if arguments.scenario.is_some() {
        plan.judge()?;
    }
    if arguments.json {
        output::json(plan.settings());
    } else {
        output::result(toml::to_string(plan.settings()).map_err(Failure::bad_input)?.trim_end());
    }
    plan.approved.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
    plan.latched()?.iter().for_each(|fault| tracing::warn!("fault {fault} is latched until `tiptilt reset`"));
    assess_bus(&plan);
    if arguments.scenario.is_some() {
        print_predictions(&plan);
    }
    output::notice(format_args!("The settings are valid for the {plant}."));
    Ok(Exit::Passed)
}

/// Prints the error budget of each orbit emulation, and the result of rehearsing the scenario on the twin.
fn print_predictions(plan: &Plan) {
    plan.approved.adjustments.iter().for_each(|change| output::notice(format_args!("Adjusted: {change}.")));
    let modest =
        plan.approved.budgets.iter().filter(|budget| budget.warning(&plan.settings().bench).is_none());
    modest.for_each(|budget| output::notice(format_args!("For {budget}.")));
    let rehearsal = rehearse(plan, None);
    match rehearsal.verdict {
        RehearsalVerdict::Doubtful => tracing::warn!("{}", rehearsal.account),
        RehearsalVerdict::Passed | RehearsalVerdict::Skipped | RehearsalVerdict::Braked => {
            output::notice(format_args!("Note: {}.", rehearsal.account))
        }
    }
}

/// Reports the bus's command rate and its effect on the gains. This applies to the twin too: it has no bus,
/// but a bench file with drives is meant for hardware.
fn assess_bus(plan: &Plan) {
    let bench = &plan.settings().bench;
    let bus_period_s = plan.conditions.bus_period_s.max(bus_period_s(bench));
    if bus_period_s == 0.0 {
        return;
    }
    output::notice(format_args!(
        "The bus can command each leg {:.0} times a second (every {:.1} ms); the loop runs at {} Hz.",
        1.0 / bus_period_s,
        bus_period_s * 1e3,
        bench.timing.rate_hz
    ));
    let known = &plan.approved.warnings;
    let mut objections: Vec<_> = (trials(plan.settings()).iter())
        .flat_map(|settings| objections_to_bus(settings, Conditions { bus_period_s, ..plan.conditions }))
        .filter(|objection| !known.contains(objection))
        .collect();
    objections.dedup();
    objections.iter().for_each(|objection| tracing::warn!("{objection}"));
}

/// The scenarios on which to assess the bus: the given one or, without one, a position step and a tension
/// step.
fn trials(settings: &Settings) -> Vec<Settings> {
    if !settings.scenario.steps.is_empty() {
        return vec![settings.clone()];
    }
    let position = Step { mode: Some(Mode::Position), target_m: Some([0.0; 2]), ..Step::default() };
    let tension = Step { mode: Some(Mode::Tension), tension_n: Some(TRIAL_TENSION_N), ..Step::default() };
    let scenario = |step| Scenario { duration_s: Some(1.0), steps: vec![step], ..Scenario::default() };
    [position, tension]
        .map(|step| Settings { scenario: scenario(step), bench: settings.bench.clone() })
        .into()
}

/// The preflight's warnings or error that occur with this bus but not with a bus without delay.
fn objections_to_bus(settings: &Settings, conditions: Conditions) -> Vec<String> {
    let Ok(instant) = preflight(settings, &Conditions { bus_period_s: 0.0, ..conditions }) else {
        return Vec::new();
    };
    match preflight(settings, &conditions) {
        Ok(approved) => {
            approved.warnings.into_iter().filter(|warning| !instant.warnings.contains(warning)).collect()
        }
        Err(problem) => vec![format!("the bus is too slow for the gains: {problem}")],
    }
}
