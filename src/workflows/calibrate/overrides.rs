//! A plant wrapper that hides from the cycle what a calibration has yet to measure.

use std::sync::Arc;

use crate::signals::{Command, Drivers, Equipment, Motion, Plant, Readings, Truth};

/// How a calibration alters the plant that the cycle sees.
#[derive(Debug, Clone, Copy, Default)]
pub struct CalibrationOverrides {
    /// Whether the cycle ignores the camera. Poses are still recorded, but a stop levels at once, without
    /// braking.
    pub hides_camera: bool,
    /// How much shorter the tether appears to the cycle. The state file keeps the real length.
    pub shortening_m: f64,
}

pub struct OverriddenPlant {
    pub plant: Box<dyn Plant>,
    pub overrides: CalibrationOverrides,
}

impl Plant for OverriddenPlant {
    fn sense(&mut self, clock_s: f64, readings: &mut Readings) {
        self.plant.sense(clock_s, readings);
        if let Some(length_m) = &mut readings.length_m {
            length_m.value -= self.overrides.shortening_m;
        }
    }

    fn actuate(&mut self, command: &Command) {
        let mut command = *command;
        if let Motion::MoveTo(target) = &mut command.spool {
            target.length_m += self.overrides.shortening_m;
        }
        self.plant.actuate(&command);
    }

    fn equipment(&self) -> Equipment {
        let equipment = self.plant.equipment();
        Equipment { camera: equipment.camera && !self.overrides.hides_camera, ..equipment }
    }

    fn truth(&mut self) -> Option<Truth> {
        self.plant.truth()
    }

    fn release(&mut self) {
        self.plant.release();
    }

    fn drivers(&self) -> Option<Arc<dyn Drivers>> {
        self.plant.drivers()
    }
}
