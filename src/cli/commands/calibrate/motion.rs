//! The calibrations that move the table.

use std::path::PathBuf;

use super::context::{CalibrationContext, CommonOptions};
use crate::cli::numbers::{point_m, within};
use crate::cli::run_progress::RunProgress;
use crate::cli::{Failure, devices};
use crate::session::{Environment, Folder, Options, SessionError};
use crate::settings::{Bench, Problem, SettingsError};
use crate::signals::{Device, PlantKind, Vec2};
use crate::workflows::calibrate::{
    Calibration, FlatnessTour, LagTest, LegTest, LevelHold, Procedure, TetherSweep, Trial,
};

/// Measure the table's lag from small pulses of tilt. Calibrate the camera first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt calibrate lag --bench lab/bench.toml")]
pub struct Lag {
    #[command(flatten)]
    pulses: Pulses,
}

/// Find each leg's direction and gain from small pulses of tilt. Calibrate the lag first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt calibrate legs --bench lab/bench.toml")]
pub struct Legs {
    #[command(flatten)]
    pulses: Pulses,
}

#[derive(clap::Args)]
struct Pulses {
    /// The amplitude of the tilt pulses. It must be well above the table's level error
    #[arg(long, value_name = "DEG", default_value_t = 0.4, value_parser = within(0.05, 1.0))]
    tilt_deg: f64,
    #[command(flatten)]
    moving: Moving,
}

/// Find true level, from the tilt that holds the floater still. Calibrate the legs first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt calibrate level --bench lab/bench.toml")]
pub struct Level {
    /// How long to hold the floater
    #[arg(long, value_name = "N", default_value_t = 8.0, value_parser = within(2.0, 600.0))]
    seconds: f64,
    /// Where to hold the floater, in metres [default: the point nearest the centre where the tether is slack]
    #[arg(long, value_name = "X,Y", value_parser = point_m, allow_hyphen_values = true)]
    at: Option<Vec2>,
    #[command(flatten)]
    moving: Moving,
}

/// Find the tether's free length and anchor, by moving the floater slowly until the tether is taut. Calibrate
/// the level first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt calibrate tether --search-mm 80 --bench lab/bench.toml")]
pub struct Tether {
    /// How far to search on either side of the point where the bench file says the tether becomes taut
    #[arg(long, value_name = "MM", default_value_t = 50.0, value_parser = within(5.0, 500.0))]
    search_mm: f64,
    #[command(flatten)]
    moving: Moving,
}

/// Map the tabletop's flatness, by steering the floater across it. Run the other calibrations first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt calibrate flatness --bench lab/bench.toml")]
pub struct Flatness {
    #[command(flatten)]
    moving: Moving,
}

#[derive(clap::Args)]
struct Moving {
    /// The folder for the recording, which must not already hold a run [default: a new folder under ./runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    common: CommonOptions,
}

impl Lag {
    pub fn run(self) -> Result<(), Failure> {
        self.pulses.run(|pulses, bench| LagTest { pulses, old_s: bench.table.lag_s })
    }
}

impl Legs {
    pub fn run(self) -> Result<(), Failure> {
        self.pulses.run(|pulses, _| pulses)
    }
}

impl Flatness {
    pub fn run(self) -> Result<(), Failure> {
        let context = CalibrationContext::begin(&self.moving.common, &[Device::Camera])?;
        let tour = FlatnessTour::new(context.bench());
        context.end(&self.moving.perform(&context, &tour, "the tour")?, |_| ())
    }
}

impl Pulses {
    fn run<P: Procedure>(self, procedure: impl FnOnce(LegTest, &Bench) -> P) -> Result<(), Failure> {
        let context = CalibrationContext::begin(&self.moving.common, &[Device::Camera])?;
        let missing = || Problem::new("drives", "the bench has none", "describe them in the bench file");
        let legs = context.plan.legs.as_ref().ok_or_else(|| context.loaded.locate(missing()))?;
        let test = procedure(LegTest::new(context.bench(), legs, self.tilt_deg), context.bench());
        context.end(&self.moving.perform(&context, &test, "--tilt-deg")?, |_| ())
    }
}

impl Level {
    pub fn run(self) -> Result<(), Failure> {
        let context = CalibrationContext::begin(&self.moving.common, &[Device::Camera])?;
        let hold = LevelHold::new(context.bench(), self.at, self.seconds);
        context.end(&self.moving.perform(&context, &hold, "--at")?, |_| ())
    }
}

impl Tether {
    pub fn run(self) -> Result<(), Failure> {
        let context = CalibrationContext::begin(&self.moving.common, &[Device::Camera, Device::LoadCell])?;
        let sweep = TetherSweep::new(context.bench(), self.search_mm / 1e3);
        let sweep = sweep.map_err(|problem| context.loaded.locate(problem))?;
        context.end(&self.moving.perform(&context, &sweep, "--search-mm")?, |state| state.tether = None)
    }
}

impl Moving {
    /// Runs a procedure on the hardware. If its steps do not fit the bench, the error names `flag` as the
    /// thing to change.
    fn perform(
        &self,
        context: &CalibrationContext,
        procedure: &dyn Procedure,
        flag: &str,
    ) -> Result<Calibration, Failure> {
        let options = Options { plant: PlantKind::Hardware, ..Options::default() };
        let trial = Trial::new(procedure, &context.loaded, options).map_err(|error| match error {
            SessionError::Settings(SettingsError { problem, .. })
                if problem.key.starts_with("step[") || problem.key.starts_with("prepare.") =>
            {
                Failure::bad_input(Problem { key: flag.to_owned(), ..problem })
            }
            error => error.into(),
        })?;
        trial.plan.approved.warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
        let folder = Folder::chosen(self.out.clone());
        folder.check_free().map_err(Failure::bad_input)?;
        let announcement = procedure.announcement();
        context
            .dialogue
            .instruct(format_args!("{announcement}\nTurn the air on, let go, and stand clear."))?;

        let run_progress = RunProgress::new(&trial.plan);
        let guard = devices::guard()?;
        let calibration =
            trial.perform(folder, &Environment::new(&guard.interrupts).watched_by(run_progress));
        drop(guard);
        calibration.map_err(|error| context.failure(error))
    }
}
