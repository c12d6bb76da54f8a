//! The hardware plant, through which the cycle reaches the drivers.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rtrb::Consumer;
use triple_buffer::{Input, Output};

use super::bus::{Action, DriveSample, TimedAction};
use super::context::DriverContext;
use super::drivers::DriverHandle;
use super::lock::BenchLock;
use super::sensors::TimedPose;
use super::{DevicePlan, LinkStatistics, MAX_START_UP_S, ThrusterLink, Worker};
use crate::settings::Spool;
use crate::signals::{
    Command, Device, DriveCondition, Drivers, Equipment, Interlocks, LoadSample, Motion, Plant, PoseSample,
    Readings, SpoolTarget, Stamped,
};

/// The devices of a bench file, as a plant. Dropping it after it has moved levels the table.
pub struct Hardware {
    pub(super) context: Arc<DriverContext>,
    pub(super) handle: Arc<DriverHandle>,
    pub(super) spool: Spool,
    pub(super) thrusters: Option<ThrusterLink>,
    pub(super) poses: Output<Option<TimedPose>>,
    pub(super) bodies: Vec<Output<Option<PoseSample>>>,
    pub(super) loads: Consumer<LoadSample>,
    pub(super) interlocks: Output<Option<Stamped<Interlocks>>>,
    pub(super) ports: [Option<DrivePort>; 3],
    /// Each drive's latest demand. An `Idle` command leaves it in force, so that a slow bus still sends it.
    pub(super) demands: [TimedAction; 3],
    /// Publishes `demands` to the handle.
    pub(super) asked: Input<[TimedAction; 3]>,
    /// The drivers' thread and the bench's lock, or `None` while no thread runs the drivers. They drop in
    /// this order, so that the ports close before the lock is released.
    pub(super) running: Option<(Worker, BenchLock)>,
}

pub(super) struct DrivePort {
    pub demands: Input<TimedAction>,
    pub samples: Output<Option<DriveSample>>,
    pub last: Option<DriveSample>,
}

impl Hardware {
    pub fn plan(&self) -> &DevicePlan {
        &self.context.plan
    }

    pub fn health(&self, device: Device) -> LinkStatistics {
        self.context.table().health(device).clone()
    }

    /// Waits for a load cell that is still starting up.
    pub fn await_start_up(&self) {
        let context = &self.context;
        context
            .wait(MAX_START_UP_S, |table| !table.health(Device::LoadCell).is_starting(context.clock.now_s()));
    }

    /// A diagnosis of a device: where it was looked for, what was found, and what to try.
    pub fn diagnose(&self, device: Device) -> Option<String> {
        self.context.diagnose(device)
    }

    pub(super) fn demand(&mut self, drive: usize, action: Action) {
        self.demand_all(std::array::from_fn(|index| if index == drive { action } else { Action::None }));
    }

    #[inline(always)]
    fn demand_all(&mut self, actions: [Action; 3]) {
        if actions == [Action::None; 3] {
            return;
        }
        let given_s = self.context.clock.now_s();
        for ((port, demand), action) in self.ports.iter_mut().zip(&mut self.demands).zip(actions) {
            if let Some(port) = port.as_mut().filter(|_| action != Action::None) {
                *demand = TimedAction { action, given_s };
                port.demands.write(*demand);
            }
        }
        self.asked.write(self.demands);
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
}

fn fresh<T: Copy + Send>(output: &mut Output<Option<T>>) -> Option<T> {
    if output.updated() { *output.read() } else { None }
}

impl Plant for Hardware {
    fn sense(&mut self, _clock_s: f64, readings: &mut Readings) {
        if let Some(TimedPose { sample, late_s }) = fresh(&mut self.poses) {
            (readings.pose, readings.pose_late_s) = (Some(sample), late_s);
        }
        readings.thrusters_silent = self.thrusters.as_mut().is_some_and(ThrusterLink::is_silent);
        readings.bodies.iter_mut().zip(&mut self.bodies).for_each(|(body, poses)| *body = fresh(poses));
        readings.inputs = fresh(&mut self.interlocks);
        readings.rejected = self.context.rejected.swap(0, Relaxed);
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
            let before = port.last.replace(sample);
            if before.is_none_or(|before| before.at_s < sample.at_s || before.condition != sample.condition) {
                readings.drives[index] = Some(Stamped { at_s: sample.at_s, value: sample.condition });
            }
            has_new_position[index] = before.is_none_or(|before| before.position_at_s < sample.position_at_s);
        }
        let [roll, pitch, spool] = self.ports.each_ref().map(|port| port.as_ref().and_then(|port| port.last));
        if let (Some(legs), Some(roll), Some(pitch)) = (&self.context.plan.legs, roll, pitch)
            && (has_new_position[0] || has_new_position[1])
        {
            let at_s = roll.position_at_s.max(pitch.position_at_s);
            readings.tilt = Some(Stamped { at_s, value: legs.tilt([roll.position_m, pitch.position_m]) });
        }
        readings.length_m = (spool.filter(|_| has_new_position[2]))
            .map(|spool| Stamped { at_s: spool.position_at_s, value: spool.position_m });
    }

    fn actuate(&mut self, command: &Command) {
        self.thrusters.iter_mut().for_each(|thrusters| thrusters.send(command.thrust));
        let [roll, pitch] = match command.legs {
            Motion::Idle => [Action::None; 2],
            Motion::MoveTo(tilt) => self.context.leg_actions(tilt),
            Motion::Halt => [Action::Halt; 2],
        };
        let spool = match (command.legs, command.spool) {
            (Motion::Halt, _) | (_, Motion::Halt) => Action::Halt,
            (_, Motion::MoveTo(target)) => self.spool_action(target),
            (_, Motion::Idle) => Action::None,
        };
        if command.legs != Motion::Idle {
            self.context.halted.store(command.legs == Motion::Halt, Relaxed);
            self.context.armed.fetch_or(command.legs != Motion::Halt, Relaxed);
        }
        self.demand_all([roll, pitch, spool]);
    }

    fn equipment(&self) -> Equipment {
        self.plan().equipment()
    }

    fn drivers(&self) -> Option<Arc<dyn Drivers>> {
        Some(self.handle.clone())
    }

    fn clear_alarms(&mut self) {
        // A move that an alarm blocked must not start now. A stop that is only waiting for its bus stays in
        // force.
        for (port, demand) in self.ports.iter_mut().zip(&mut self.demands) {
            let Some(port) = port else { continue };
            let is_held = port.last.is_some_and(|last| last.condition != DriveCondition::Ready);
            if demand.action != Action::Halt && (is_held || !demand.action.is_stop()) {
                *demand = TimedAction::default();
                port.demands.write(*demand);
            }
        }
        self.asked.write(self.demands);
    }
}

impl Drop for Hardware {
    fn drop(&mut self) {
        if self.running.is_none() {
            return;
        }
        let mut stopped = Ok(());
        if self.handle.demands().iter().any(|demand| matches!(demand.action, Action::Move { .. })) {
            self.handle.force_level();
            stopped = self.handle.await_confirmation();
        }
        if let Err(error) = stopped.and(self.handle.save_positions()) {
            tracing::error!("closing the bench: {error}");
        }
    }
}
