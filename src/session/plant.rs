//! Opens any of the three plants.

use super::Conditions;
use crate::plants::Clock;
use crate::plants::emulator::{EmulatedBench, Emulator, EmulatorError};
use crate::plants::hardware::{DevicePlan, Hardware, OpenError, ThrusterLink, bus_period_s};
use crate::plants::twin::{Twin, check_solver};
use crate::settings::{Bench, Loaded, Problem};
use crate::signals::{Equipment, Plant, PlantKind};

/// The most tether-segment steps per second that a real-time twin may need. No known processor does as many.
const MAX_REAL_TIME_WORK_HZ: f64 = 2e8;

/// What to run on, and how.
#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub plant: PlantKind,
    pub seed: u64,
    /// Pace the twin by the clock, as the other plants always are.
    pub real_time: bool,
    pub allow_unstable: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { plant: PlantKind::Twin, seed: 1, real_time: false, allow_unstable: false }
    }
}

impl Options {
    pub fn is_real_time(&self) -> bool {
        self.real_time || self.plant != PlantKind::Twin
    }
}

/// Opens a plant without moving anything. `clock` stamps the plant's readings.
pub fn open_plant(loaded: &Loaded, options: Options, clock: Clock) -> Result<Box<dyn Plant>, OpenError> {
    let (bench, start, seed) = (&loaded.settings.bench, &loaded.settings.scenario.start, options.seed);
    Ok(match options.plant {
        PlantKind::Twin => Box::new(Twin::new(bench, start, seed)?),
        PlantKind::Emulator => Box::new(EmulatedBench::open(bench, start, seed, clock)?),
        PlantKind::Hardware => Box::new(Hardware::open(bench, loaded.bench_path.as_deref(), clock)?),
    })
}

/// The plant's equipment and bus period as the settings predict them, before it is opened.
pub fn expected_conditions(loaded: &Loaded, options: Options) -> Result<Conditions, Problem> {
    let Options { plant, allow_unstable, seed, .. } = options;
    let (bench, start) = (&loaded.settings.bench, &loaded.settings.scenario.start);
    if plant != PlantKind::Hardware && options.is_real_time() {
        check_real_time(bench)?;
    }
    let (equipment, bus_period_s) = match plant {
        PlantKind::Twin => check_solver(bench).map(|()| (Equipment::FULL, 0.0))?,
        // Only the emulator knows how it completes the devices that the settings leave out.
        PlantKind::Emulator => match Emulator::start(bench, start, seed) {
            Ok(emulator) => (Equipment::FULL, bus_period_s(emulator.bench())),
            Err(EmulatorError::Settings(problem)) => return Err(problem),
            Err(_) => (Equipment::FULL, bus_period_s(bench)),
        },
        PlantKind::Hardware => {
            ThrusterLink::address(bench)?;
            (DevicePlan::new(bench, loaded.bench_path.as_deref())?.equipment(), bus_period_s(bench))
        }
    };
    Ok(Conditions { plant, equipment, bus_period_s, allow_unstable })
}

fn check_real_time(bench: &Bench) -> Result<(), Problem> {
    let (segments, step_s) = (bench.twin.segments, bench.twin.step_s);
    if bench.tether.attached && segments as f64 / step_s > MAX_REAL_TIME_WORK_HZ {
        let what = format!("{step_s} s with {segments} segments is too much work to keep real time");
        return Err(Problem::new(
            "twin.step_s",
            what,
            "use a longer step or fewer segments, or run the twin in lockstep",
        ));
    }
    Ok(())
}
