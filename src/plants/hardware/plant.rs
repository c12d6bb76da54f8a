//! The cycle's side of the drivers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rtrb::Consumer;
use triple_buffer::{Input, Output};

use super::bus::{Action, Demand, DriveSample};
use super::desk::Shared;
use super::lock::BenchLock;
use super::memory::Memory;
use super::{DevicePlan, Health, Worker};
use crate::settings::Spool;
use crate::signals::{
    Command, Device, Equipment, Failsafe, Interlocks, LoadSample, Motion, Plant, PoseSample, Readings,
    SpoolTarget, Stamped, Tilt,
};

/// How long a drive gets to come to rest, so that where it stands can be remembered.
const REST_S: f64 = 1.0;

/// The devices of a bench file, as a plant. Dropping it after it has moved levels the table.
pub struct Hardware {
    pub(super) shared: Arc<Shared>,
    pub(super) memory: Option<Arc<Memory>>,
    pub(super) spool: Spool,
    pub(super) poses: Output<Option<PoseSample>>,
    pub(super) loads: Consumer<LoadSample>,
    pub(super) interlocks: Output<Option<Stamped<Interlocks>>>,
    pub(super) ports: [Option<DrivePort>; 3],
    /// The last that each drive was asked for. It stands through `Idle`, so that a slow bus still gets to it.
    pub(super) actions: [Action; 3],
    /// Those actions have been waited for.
    pub(super) is_settled: bool,
    // In this order: the ports close before the bench is free.
    pub(super) _worker: Worker,
    pub(super) _lock: BenchLock,
}

pub(super) struct DrivePort {
    pub demands: Input<Demand>,
    pub samples: Output<Option<DriveSample>>,
    pub last: Option<DriveSample>,
}

impl Hardware {
    pub fn plan(&self) -> &DevicePlan {
        &self.shared.plan
    }

    pub fn health(&self, device: Device) -> Health {
        self.shared.desk().health(device).clone()
    }

    /// [`super::bus_period_s`], from the transactions timed so far.
    pub fn measured_bus_period_s(&self) -> f64 {
        [Device::Roll, Device::Pitch]
            .into_iter()
            .filter_map(|leg| self.measured_period_s(leg))
            .fold(0.0, f64::max)
    }

    /// The time between two commands to one drive.
    pub(super) fn measured_period_s(&self, drive: Device) -> Option<f64> {
        let desk = self.shared.desk();
        let mut buses = self.plan().buses.iter().zip(&desk.overhead_s);
        let (bus, &overhead_s) = buses.find(|(bus, _)| bus.units().any(|(device, _)| device == drive))?;
        Some(bus.period_s(overhead_s))
    }

    pub(super) fn demand(&mut self, drive: usize, action: Action) {
        if let Some(port) = self.ports[drive].as_mut().filter(|_| action != Action::None) {
            port.demands.write(Demand { action, given_s: self.shared.clock.now_s() });
            self.is_settled &= self.actions[drive] == action;
            self.actions[drive] = action;
        }
    }

    fn spool_action(&self, target: SpoolTarget) -> Action {
        if !(target.length_m + target.speed_m_s).is_finite() {
            return Action::Halt;
        }
        Action::Move {
            position_m: target.length_m.max(self.spool.min_length_m).min(self.spool.capacity_m),
            speed_m_s: target.speed_m_s.max(0.0).min(self.spool.max_speed_m_s),
        }
    }

    /// Notes where the drives have come to rest, and writes the state file.
    pub(super) fn remember(&self) -> Result<(), String> {
        let is_coming_to_rest = |desk: &super::desk::Desk, index: usize| {
            let drive = &desk.drives[index];
            drive.done != Action::None && !drive.is_still
        };
        self.shared.wait(REST_S, |desk| !(0..3).any(|index| is_coming_to_rest(desk, index)));
        for drive in self.shared.desk().drives.iter_mut().filter(|drive| drive.is_still) {
            drive.zero.rest_counts = drive.zero.rest_counts.or(drive.zero.counts());
        }
        self.memory.as_ref().map_or(Ok(()), |memory| memory.save().map_err(|error| error.to_string()))
    }
}

fn fresh<T: Copy + Send>(output: &mut Output<Option<T>>) -> Option<T> {
    if output.updated() { *output.read() } else { None }
}

impl Plant for Hardware {
    fn sense(&mut self, _clock_s: f64, readings: &mut Readings) {
        readings.pose = fresh(&mut self.poses);
        readings.inputs = fresh(&mut self.interlocks);
        readings.rejected = self.shared.rejected.swap(0, Relaxed);
        for _ in 0..self.loads.slots() {
            if readings.loads.is_full() {
                readings.loads.remove(0);
            }
            readings.loads.extend(self.loads.pop());
        }

        let mut has_new_position = [false; 3];
        for (index, port) in self.ports.iter_mut().enumerate() {
            let Some(port) = port else { continue };
            let Some(sample) = fresh(&mut port.samples) else { continue };
            readings.drives[index] = Some(Stamped { at_s: sample.at_s, value: sample.condition });
            let before = port.last.replace(sample);
            has_new_position[index] = before.is_none_or(|before| before.position_at_s < sample.position_at_s);
        }
        let [roll, pitch, spool] = self.ports.each_ref().map(|port| port.as_ref().and_then(|port| port.last));
        if let (Some(legs), Some(roll), Some(pitch)) = (&self.shared.plan.legs, roll, pitch)
            && (has_new_position[0] || has_new_position[1])
        {
            let at_s = roll.position_at_s.max(pitch.position_at_s);
            readings.tilt = Some(Stamped { at_s, value: legs.tilt([roll.position_m, pitch.position_m]) });
        }
        readings.length_m = (spool.filter(|_| has_new_position[2]))
            .map(|spool| Stamped { at_s: spool.position_at_s, value: spool.position_m });
    }

    fn actuate(&mut self, command: &Command) {
        let [roll, pitch] = match command.legs {
            Motion::Idle => [Action::None; 2],
            Motion::MoveTo(tilt) => self.shared.leg_actions(tilt),
            Motion::Halt => [Action::Halt; 2],
        };
        let spool = match (command.legs, command.spool) {
            (Motion::Halt, _) | (_, Motion::Halt) => Action::Halt,
            (_, Motion::MoveTo(target)) => self.spool_action(target),
            (_, Motion::Idle) => Action::None,
        };
        if command.legs != Motion::Idle {
            self.shared.halted.store(command.legs == Motion::Halt, Relaxed);
            self.shared.armed.fetch_or(command.legs != Motion::Halt, Relaxed);
        }
        for (drive, action) in [roll, pitch, spool].into_iter().enumerate() {
            self.demand(drive, action);
        }
    }

    fn equipment(&self) -> Equipment {
        self.plan().equipment()
    }

    fn diagnose(&self, device: Device) -> Option<String> {
        self.shared.diagnose(device)
    }

    fn failsafe(&self) -> Option<Arc<dyn Failsafe>> {
        Some(self.shared.clone())
    }

    fn clear_alarms(&mut self) {
        // A move that an alarm held back must not start now.
        for (port, action) in self.ports.iter_mut().zip(&mut self.actions) {
            if let Some(port) = port.as_mut().filter(|_| *action != Action::Halt) {
                port.demands.write(Demand::default());
                *action = Action::None;
            }
        }
        for drive in &mut self.shared.desk().drives {
            drive.clearing = drive.alarm.is_some();
            drive.zero.reset();
        }
        self.shared.wait(self.shared.patience_s, |desk| desk.drives.iter().all(|drive| !drive.clearing));
        self.shared.desk().drives.iter_mut().for_each(|drive| drive.clearing = false);
    }

    fn settle(&mut self) -> Result<(), String> {
        let overruled = self.shared.desk().drives.each_ref().map(|drive| drive.overruled);
        let actions =
            [0, 1, 2].map(|drive| overruled[drive].map_or(self.actions[drive], |demand| demand.action));
        let acknowledged = self.shared.await_acknowledgement(actions);
        self.is_settled = true;
        acknowledged.and(self.remember())
    }
}

impl Drop for Hardware {
    fn drop(&mut self) {
        let [roll, pitch, spool] = self.actions;
        let is_tilted =
            matches!(roll, Action::Move { .. }) && [roll, pitch] != self.shared.leg_actions(Tilt::LEVEL);
        let is_turning = matches!(spool, Action::Move { .. });
        let result = match is_tilted || is_turning || !self.is_settled {
            true => self.shared.level().and(self.remember()),
            false => self.remember(),
        };
        if let Err(error) = result {
            tracing::error!("closing the bench: {error}");
        }
    }
}
