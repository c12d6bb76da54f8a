//! `tiptilt benchmark`

use std::path::PathBuf;

use rustix::time::{ClockId, clock_gettime};
use serde::Serialize;

use crate::cli::options::SettingsOptions;
use crate::cli::{Exit, Failure, output};
use crate::plants::twin::{Mechanics, State, check_solver};
use crate::settings::Settings;
use crate::signals::{PlantKind, Tilt};

const SAMPLE_PERIOD_S: f64 = 0.02;

/// Time the twin's mechanics alone, from a scenario's start with the legs and spool at rest; prints JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt benchmark taut-ring --set twin.segments=350")]
pub struct Arguments {
    /// A scenario file or built-in name
    #[arg(default_value = "taut-ring")]
    scenario: PathBuf,
    /// How many seconds to simulate
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..=3600))]
    seconds: u32,
    #[command(flatten)]
    settings: SettingsOptions,
}

#[derive(Serialize)]
struct Timed {
    /// The CPU time spent stepping, without setup and printing.
    cpu_s: f64,
    steps: usize,
    /// Each sample holds the time, the floater's x position and the tension.
    samples: Vec<[f64; 3]>,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let loaded = arguments.settings.load(Some(&arguments.scenario), PlantKind::Twin)?;
    let Settings { bench, scenario } = &loaded.settings;
    let built = (bench.validate_twin(&scenario.start))
        .and_then(|()| check_solver(bench))
        .and_then(|()| bench.as_built())
        .map_err(|problem| loaded.locate(problem))?;
    let start = State::at_start(&built, &scenario.start);
    let offset = Tilt::from_degrees(built.table.level_offset_deg);
    let legs = Tilt::from_vector_rad(start.tilt.as_vector_rad() - offset.as_vector_rad());
    let mut mechanics = Mechanics::new(&built, &start);

    let batch = (SAMPLE_PERIOD_S / mechanics.step_s()).round().max(1.0) as usize;
    let batch_s = batch as f64 * mechanics.step_s();
    let count = (f64::from(arguments.seconds) / batch_s).round() as usize;
    let mut samples = Vec::with_capacity(count);
    let started_s = cpu_time_s();
    for index in 1..=count {
        (0..batch).for_each(|_| mechanics.step(legs, start.length_m));
        samples.push([index as f64 * batch_s, mechanics.state().pose.x_m, mechanics.tension_n()]);
    }
    let cpu_s = cpu_time_s() - started_s;
    if !mechanics.is_finite() {
        return Err(Failure::fault("the twin diverged; try a shorter twin.step_s"));
    }
    output::json(&Timed { cpu_s, steps: count * batch, samples });
    Ok(Exit::Passed)
}

fn cpu_time_s() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
