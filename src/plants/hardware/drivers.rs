//! The drivers, as the watchdog and the session reach them while the cycle has the plant.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use triple_buffer::Output;

use super::bus::{Action, DriveState, TimedAction};
use super::context::DriverContext;
use super::locked;
use super::state_saver::StateSaver;
use crate::signals::{Device, DriveError, Drivers, Tilt};

/// How long a drive gets to come to rest, so that where it stands can be remembered.
const REST_S: f64 = 1.0;

pub struct DriverHandle {
    pub context: Arc<DriverContext>,
    pub saver: Option<Arc<StateSaver>>,
    /// The last that the cycle asked of each drive.
    pub asked: Mutex<Output<[Action; 3]>>,
}

impl DriverHandle {
    /// What each drive is meant to be doing, whoever asked for it.
    pub fn actions(&self) -> [Action; 3] {
        let (asked, table) = (*locked(&self.asked).read(), self.context.table());
        [0, 1, 2].map(|drive| table.drives[drive].overruled.map_or(asked[drive], |forced| forced.action))
    }

    fn force(&self, actions: [Action; 3]) {
        let given_s = self.context.clock.now_s();
        for (drive, action) in self.context.table().drives.iter_mut().zip(actions) {
            if drive.overruled.is_none_or(|forced| forced.action != Action::Halt) {
                drive.overruled = Some(TimedAction { action, given_s });
            }
        }
    }
}

impl Drivers for DriverHandle {
    fn force_level(&self) {
        let context = &self.context;
        let is_pressed = context.table().interlocks.is_some_and(|inputs| inputs.emergency_stop);
        let [roll, pitch] = context.leg_actions(Tilt::LEVEL);
        self.force(match (is_pressed || context.halted.load(Relaxed), context.armed.load(Relaxed)) {
            (true, _) => [Action::Halt; 3],
            (false, true) => [roll, pitch, Action::Halt],
            (false, false) => [Action::None, Action::None, Action::Halt],
        });
    }

    fn force_halt(&self) {
        self.force([Action::Halt; 3]);
    }

    fn end_override(&self) {
        self.context.table().drives.iter_mut().for_each(|drive| drive.overruled = None);
    }

    fn clear_alarms(&self) {
        let context = &self.context;
        for drive in &mut context.table().drives {
            drive.clearing = drive.alarm.is_some();
            drive.zero.reset();
        }
        context.wait(context.patience_s, |table| table.drives.iter().all(|drive| !drive.clearing));
        context.table().drives.iter_mut().for_each(|drive| drive.clearing = false);
    }

    fn await_acknowledgement(&self) -> Result<(), DriveError> {
        loop {
            let actions = self.actions();
            let acknowledged = self.context.await_acknowledgement(actions);
            // An emergency stop may have replaced what was waited for.
            if acknowledged.is_ok() || actions == [Action::Halt; 3] || self.actions() != [Action::Halt; 3] {
                return acknowledged;
            }
        }
    }

    fn save_positions(&self) -> Result<(), DriveError> {
        let is_coming_to_rest = |drive: &DriveState| drive.done != Action::None && !drive.is_still;
        self.context.wait(REST_S, |table| !table.drives.iter().any(is_coming_to_rest));
        for drive in self.context.table().drives.iter_mut().filter(|drive| drive.is_still) {
            drive.zero.rest_counts = drive.zero.rest_counts.or(drive.zero.counts());
        }
        let saved = self.saver.as_ref().map_or(Ok(()), |saver| saver.save());
        saved.map_err(|error| DriveError::NotSaved(error.to_string()))
    }

    fn diagnose(&self, device: Device) -> Option<String> {
        self.context.diagnose(device)
    }

    fn bus_period_s(&self) -> f64 {
        let legs = [Device::Roll, Device::Pitch].into_iter();
        legs.filter_map(|leg| self.context.measured_period_s(leg)).fold(0.0, f64::max)
    }
}
