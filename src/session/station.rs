//! Opens any of the three plants.

use super::{Conditions, Options};
use crate::plants::Clock;
use crate::plants::emulator::{EmulatedBench, Emulator, EmulatorError};
use crate::plants::hardware::{DevicePlan, Hardware, OpenError, bus_period_s};
use crate::plants::twin::{Twin, check_solver};
use crate::settings::{Loaded, Problem};
use crate::signals::{Equipment, Plant, PlantKind};

/// A plant that may have real wires.
pub trait OpenPlant: Plant {
    /// `None` for the twin.
    fn wires(&self) -> Option<&Hardware> {
        None
    }
}

impl OpenPlant for Twin {}

impl OpenPlant for Hardware {
    fn wires(&self) -> Option<&Hardware> {
        Some(self)
    }
}

impl OpenPlant for EmulatedBench {
    fn wires(&self) -> Option<&Hardware> {
        Some(self.hardware())
    }
}

/// An open plant, and the clock that stamps its readings.
pub struct Station {
    pub plant: Box<dyn OpenPlant>,
    pub clock: Clock,
}

impl Station {
    /// Moves nothing.
    pub fn open(loaded: &Loaded, options: Options) -> Result<Self, OpenError> {
        let (bench, start, seed) = (&loaded.settings.bench, &loaded.settings.scenario.start, options.seed);
        let clock = Clock::start();
        let plant: Box<dyn OpenPlant> = match options.plant {
            PlantKind::Twin => Box::new(Twin::new(bench, start, seed)?),
            PlantKind::Emulator => Box::new(EmulatedBench::open(bench, start, seed, clock)?),
            PlantKind::Hardware => Box::new(Hardware::open(bench, loaded.bench_path.as_deref(), clock)?),
        };
        Ok(Self { plant, clock })
    }
}

/// What the settings alone say of a plant, before it is opened.
pub fn expected_conditions(loaded: &Loaded, options: Options) -> Result<Conditions, Problem> {
    let Options { plant, allow_unstable, seed, .. } = options;
    let (bench, start) = (&loaded.settings.bench, &loaded.settings.scenario.start);
    let (equipment, bus_period_s) = match plant {
        PlantKind::Twin => check_solver(bench).map(|()| (Equipment::FULL, 0.0))?,
        // Only the emulator knows how it completes the devices that the settings leave out.
        PlantKind::Emulator => match Emulator::start(bench, start, seed) {
            Ok(emulator) => (Equipment::FULL, bus_period_s(emulator.bench())),
            Err(EmulatorError::Settings(problem)) => return Err(problem),
            Err(_) => (Equipment::FULL, bus_period_s(bench)),
        },
        PlantKind::Hardware => {
            (DevicePlan::new(bench, loaded.bench_path.as_deref())?.equipment(), bus_period_s(bench))
        }
    };
    Ok(Conditions { plant, equipment, bus_period_s, allow_unstable })
}
