//! The handle through which the watchdog and the session reach the drivers while the cycle owns the plant.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use triple_buffer::Output;

use super::bus::{Action, DriveState, TimedAction};
use super::context::{CONFIRM_WITHIN_S, DeviceTable, DriverContext};
use super::locked;
use super::state_saver::StateSaver;
use crate::signals::{Device, DriveError, Drivers, Tilt};

/// How long to wait for a drive to come to rest, so that its position can be saved.
const REST_S: f64 = 1.0;

pub struct DriverHandle {
    pub context: Arc<DriverContext>,
    pub saver: Option<Arc<StateSaver>>,
    /// The cycle's latest demand for each drive.
    pub asked: Mutex<Output<[TimedAction; 3]>>,
}

impl DriverHandle {
    /// Each drive's current demand: the watchdog's override if there is one, or else the cycle's.
    pub fn demands(&self) -> [TimedAction; 3] {
        self.demands_in(&self.context.table())
    }

    fn demands_in(&self, table: &DeviceTable) -> [TimedAction; 3] {
        let asked = *locked(&self.asked).read();
        [0, 1, 2].map(|drive| table.drives[drive].overruled.unwrap_or(asked[drive]))
    }

    /// Waits up to `limit_s` for the drives to settle. The demands are read again each time, because an
    /// emergency stop may replace them.
    fn await_settled(&self, limit_s: f64) -> bool {
        self.context.wait(limit_s, |table| self.context.is_settled(table, self.demands_in(table)))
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
        context.wait(context.demand_timeout_s, |table| table.drives.iter().all(|drive| !drive.clearing));
        context.table().drives.iter_mut().for_each(|drive| drive.clearing = false);
    }

    fn await_confirmation(&self) -> Result<(), DriveError> {
        let demand_timeout_s = self.context.demand_timeout_s;
        if !self.await_settled(demand_timeout_s)
            && self.demands().iter().any(|demand| demand.action.is_stop())
        {
            tracing::warn!("the drives have not confirmed the stop yet; it is being sent again and again");
            self.await_settled(CONFIRM_WITHIN_S - demand_timeout_s);
        }
        self.context.confirmation(self.demands())
    }

    fn is_level(&self) -> bool {
        let table = self.context.table();
        self.demands_in(&table).into_iter().zip(&table.drives).take(2).all(|(demand, leg)| {
            matches!(demand.action, Action::Level { .. })
                && leg.has_confirmed(demand)
                && leg.zero.is_trusted()
        })
    }

    fn is_starting(&self) -> bool {
        self.context.table().health(Device::LoadCell).is_starting(self.context.clock.now_s())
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
