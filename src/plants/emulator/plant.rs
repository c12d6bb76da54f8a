//! The real drivers over the emulator, as one plant.

use std::sync::Arc;

use super::Emulator;
use crate::plants::Clock;
use crate::plants::hardware::{Hardware, OpenError};
use crate::settings::{Bench, Start};
use crate::signals::{Command, Drivers, Equipment, Injection, Plant, Readings, Truth};

pub struct EmulatedBench {
    // Fields drop in this order, so that the drivers level the table while the emulator still runs.
    hardware: Hardware,
    emulator: Emulator,
    /// As of the last call of `truth`, which each cycle makes once its command has gone.
    has_diverged: bool,
}

impl EmulatedBench {
    pub fn open(bench: &Bench, start: &Start, seed: u64, clock: Clock) -> Result<Self, OpenError> {
        let mut bench = bench.clone();
        // This emulator lasts for only one run, so it cannot have been homed beforehand.
        bench.drives.get_or_insert_default().zero_is_level = Some(true);
        let emulator = Emulator::start(&bench, start, seed)?;
        Ok(Self { hardware: Hardware::open(emulator.bench(), None, clock)?, emulator, has_diverged: false })
    }
}

impl Plant for EmulatedBench {
    fn sense(&mut self, clock_s: f64, readings: &mut Readings) {
        self.hardware.sense(clock_s, readings);
        readings.twin_diverged = self.has_diverged;
    }

    fn actuate(&mut self, command: &Command) {
        self.hardware.actuate(command);
    }

    fn equipment(&self) -> Equipment {
        self.hardware.equipment()
    }

    fn truth(&mut self) -> Option<Truth> {
        let state = self.emulator.snapshot();
        self.has_diverged = state.diverged;
        state.truth
    }

    fn release(&mut self) {
        self.emulator.release();
    }

    fn inject(&mut self, injection: &Injection) {
        self.emulator.inject(injection);
    }

    fn clear_alarms(&mut self) {
        self.hardware.clear_alarms();
    }

    fn drivers(&self) -> Option<Arc<dyn Drivers>> {
        self.hardware.drivers()
    }
}
