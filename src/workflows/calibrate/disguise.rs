//! A plant that keeps from the cycle what a calibration is yet to establish.

use std::sync::Arc;

use crate::plants::hardware::Hardware;
use crate::session::OpenPlant;
use crate::signals::{Command, Device, Equipment, Failsafe, Motion, Plant, Readings, Truth};

#[derive(Debug, Clone, Copy, Default)]
pub struct Disguise {
    /// Poses are still recorded, but nothing acts on them: a stop levels at once, without braking.
    pub hides_camera: bool,
    /// The tether seems this much shorter. The state file keeps the real count.
    pub shortening_m: f64,
}

pub struct Disguised {
    pub plant: Box<dyn OpenPlant>,
    pub disguise: Disguise,
}

impl Plant for Disguised {
    fn sense(&mut self, clock_s: f64, readings: &mut Readings) {
        self.plant.sense(clock_s, readings);
        if let Some(length_m) = &mut readings.length_m {
            length_m.value -= self.disguise.shortening_m;
        }
    }

    fn actuate(&mut self, command: &Command) {
        let mut command = *command;
        if let Motion::MoveTo(target) = &mut command.spool {
            target.length_m += self.disguise.shortening_m;
        }
        self.plant.actuate(&command);
    }

    fn equipment(&self) -> Equipment {
        let equipment = self.plant.equipment();
        Equipment { camera: equipment.camera && !self.disguise.hides_camera, ..equipment }
    }

    fn truth(&mut self) -> Option<Truth> {
        self.plant.truth()
    }

    fn release(&mut self) {
        self.plant.release();
    }

    fn diagnose(&self, device: Device) -> Option<String> {
        self.plant.diagnose(device)
    }

    fn failsafe(&self) -> Option<Arc<dyn Failsafe>> {
        self.plant.failsafe()
    }

    fn settle(&mut self) -> Result<(), String> {
        self.plant.settle()
    }
}

impl OpenPlant for Disguised {
    fn wires(&self) -> Option<&Hardware> {
        self.plant.wires()
    }
}
