//! The sensor calibrations, in which the table stays still and the operator moves the masses or the floater.

use super::context::{CalibrationContext, CommonOptions};
use crate::cli::numbers::{point_m, within};
use crate::cli::{Failure, devices, numbers, output};
use crate::signals::{Device, Fault, Vec2};
use crate::workflows::calibrate::{RawSensor, SteadyReading, camera, load_cell};

/// Tare the load cell, and find its scale from known masses. This moves nothing
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tiptilt calibrate load-cell --mass-g 20 --mass-g 50 --bench lab/bench.toml\n  \
    tiptilt calibrate load-cell --tare-only --yes --bench lab/bench.toml"
)]
pub struct LoadCell {
    /// The total mass that will hang on the cell, in grams; repeat the option to check linearity
    #[arg(long, value_name = "GRAMS", value_parser = mass_g)]
    mass_g: Vec<f64>,
    /// Only tare the cell, and keep its present scale
    #[arg(long, conflicts_with = "mass_g")]
    tare_only: bool,
    #[command(flatten)]
    wait: WaitOptions,
    #[command(flatten)]
    common: CommonOptions,
}

/// Find the camera's transform from the floater at known points. This moves nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  \
    tiptilt calibrate camera --point -0.2,-0.1 --point -0.2,0.1 --point 0.1,0 --bench lab/bench.toml")]
pub struct Camera {
    /// A point where you will hold the floater's centre, in metres from the table's centre; give three or
    /// more [default: the corners]
    #[arg(long, value_name = "X,Y", value_parser = point_m, allow_hyphen_values = true)]
    point: Vec<Vec2>,
    /// Refuse the transform if its error at any point is larger than this
    #[arg(long, value_name = "MM", default_value_t = 3.0, value_parser = within(0.01, 50.0))]
    tolerance_mm: f64,
    #[command(flatten)]
    wait: WaitOptions,
    #[command(flatten)]
    common: CommonOptions,
}

#[derive(clap::Args)]
struct WaitOptions {
    /// How long to wait for each reading to change and settle
    #[arg(long, value_name = "S", default_value_t = 30.0, value_parser = numbers::seconds)]
    wait_s: f64,
}

fn mass_g(text: &str) -> Result<f64, String> {
    within(0.1, 100_000.0)(text)
}

impl LoadCell {
    pub fn run(self) -> Result<(), Failure> {
        let context = CalibrationContext::begin(&self.common, &[Device::LoadCell])?;
        let masses_g = match self.tare_only || !self.mass_g.is_empty() {
            true => self.mass_g,
            false => context.dialogue.ask(
                "Which masses will you hang, in grams? Such as 20 50, or none for a tare alone:",
                "--mass-g GRAMS or --tare-only",
                |answer| {
                    answer
                        .split_whitespace()
                        .filter(|word| *word != "none")
                        .map(mass_g)
                        .collect::<Result<_, _>>()
                },
            )?,
        };
        if let Some(pair) = masses_g.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Failure::bad_input(format_args!(
                "{} g is given twice in a row; leave one out",
                pair[0]
            )));
        }

        let mut instructions = vec!["Unload the cell: no mass, and the tether slack.".to_owned()];
        instructions
            .extend(masses_g.iter().map(|mass_g| format!("Hang {mass_g} g in all, as the tether pulls.")));
        let (sensor, readings) = self.wait.measure(&context, Device::LoadCell, &instructions)?;
        let loaded: Vec<_> = masses_g.iter().copied().zip(readings[1..].iter().copied()).collect();
        let calibration =
            load_cell::fit(&context.bench().load_cell, sensor.reads_counts(), readings[0], &loaded);
        context
            .end(&calibration.map_err(|error| context.failure(error))?, |state| state.spoilt_tare = None)?;

        if !masses_g.is_empty() {
            output::notice("Take the masses off.");
        }
        if context.state_file.load().is_ok_and(|state| state.faults.contains(Fault::LoadCellRestarted)) {
            output::notice("The fault load_cell_restarted is still latched; `tiptilt reset` clears it.");
        }
        Ok(())
    }
}

impl Camera {
    pub fn run(self) -> Result<(), Failure> {
        let context = CalibrationContext::begin(&self.common, &[Device::Camera])?;
        let bench = context.bench();
        let points_m = if self.point.is_empty() { camera::usual_points_m(bench) } else { self.point };
        camera::check_points(bench, &points_m).map_err(Failure::bad_input)?;

        output::notice("From the table's centre, +x is away from the anchor, and +y is to the left of that.");
        let instruction = |point_m: &Vec2| {
            let place =
                match (point_m.abs() - bench.reach_m()).iter().filter(|gap_m| gap_m.abs() < 1e-4).count() {
                    0 => "",
                    1 => ", against the rail",
                    _ => ", in the corner",
                };
            format!("Hold the floater at ({}, {}) m{place}.", point_m.x, point_m.y)
        };
        let instructions: Vec<_> = points_m.iter().map(instruction).collect();
        let (_sensor, readings) = self.wait.measure(&context, Device::Camera, &instructions)?;
        let seen: Vec<_> = readings.iter().map(|reading| reading.value).collect();
        let calibration = camera::fit(&bench.camera, &seen, &points_m, self.tolerance_mm / 1e3);
        context.end(&calibration.map_err(|error| context.failure(error))?, |_| ())
    }
}

impl WaitOptions {
    /// Takes one reading after each instruction. The sensor is returned too, because it holds the bench's
    /// lock.
    fn measure(
        &self,
        context: &CalibrationContext,
        device: Device,
        instructions: &[String],
    ) -> Result<(RawSensor, Vec<SteadyReading>), Failure> {
        let mut sensor = RawSensor::open(device, context.bench(), &context.bench_path)
            .map_err(|error| devices::failure(&context.loaded, error))?;
        let mut readings = Vec::new();
        for (number, instruction) in (1..).zip(instructions) {
            context.dialogue.instruct(format_args!("{number}/{}: {instruction}", instructions.len()))?;
            let reading =
                sensor.read(readings.last(), self.wait_s).map_err(|error| context.failure(error))?;
            readings.push(reading);
        }
        Ok((sensor, readings))
    }
}
