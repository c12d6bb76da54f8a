//! Where the drivers meet everything that is not the cycle.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use strum::IntoEnumIterator;
use tokio::sync::Notify;

use super::bus::{Action, Demand, DriveState};
use super::{DevicePlan, Health, locked};
use crate::plants::Clock;
use crate::signals::{Device, Failsafe, Interlocks, Tilt};

/// The longest wait for drives to acknowledge, beyond their bus's own timeouts.
const ACKNOWLEDGE_S: f64 = 1.5;

pub struct Shared {
    pub plan: DevicePlan,
    pub clock: Clock,
    /// Long enough for a bus to get to every drive, even past one that is silent.
    pub patience_s: f64,
    /// Since the cycle last asked.
    pub rejected: AtomicU32,
    /// The cycle has commanded a move.
    pub armed: AtomicBool,
    /// The cycle's last word to the legs was an emergency stop.
    pub halted: AtomicBool,
    /// The load cell restarted after arming.
    pub tare_spoilt: AtomicBool,
    /// The state file may be out of date.
    pub worth_saving: Notify,
    desk: Mutex<Desk>,
}

#[derive(Default)]
pub struct Desk {
    health: [Health; 6],
    /// In the order of [`Device::DRIVES`].
    pub drives: [DriveState; 3],
    pub interlocks: Option<Interlocks>,
    /// For each bus, how much longer than planned its transactions take.
    pub overhead_s: Vec<f64>,
}

impl Desk {
    pub fn health(&mut self, device: Device) -> &mut Health {
        &mut self.health[device as usize]
    }
}

impl Shared {
    pub fn new(plan: DevicePlan, clock: Clock, drives: [DriveState; 3]) -> Self {
        let desk = Desk { drives, overhead_s: vec![0.0; plan.buses.len()], ..Desk::default() };
        let slowest_s = plan.buses.iter().map(|bus| bus.timeout_s + bus.period_s(0.0)).fold(0.0, f64::max);
        Self {
            plan,
            clock,
            patience_s: ACKNOWLEDGE_S + 4.0 * slowest_s,
            rejected: AtomicU32::new(0),
            armed: AtomicBool::new(false),
            halted: AtomicBool::new(false),
            tare_spoilt: AtomicBool::new(false),
            worth_saving: Notify::new(),
            desk: Mutex::new(desk),
        }
    }

    pub fn desk(&self) -> MutexGuard<'_, Desk> {
        locked(&self.desk)
    }

    pub fn devices(&self) -> impl Iterator<Item = Device> {
        Device::iter().filter(|&device| self.plan.place_of(device).is_some())
    }

    /// Counts input that could not be used. `why` says what it was, and what to try.
    pub fn reject(&self, device: Device, why: String) {
        self.rejected.fetch_add(1, Relaxed);
        tracing::debug!("{device}: {why}");
        let mut desk = self.desk();
        let health = desk.health(device);
        health.rejected += 1;
        health.last_rejected = Some(why.clone());
        health.trouble = Some(why);
    }

    /// Notes that a device's port or connection has opened, or why it is closed.
    pub fn set_connection(&self, device: Device, trouble: Option<&str>) {
        let before = {
            let mut desk = self.desk();
            let health = desk.health(device);
            health.trouble = trouble.map(str::to_owned);
            health.connected.replace(trouble.is_none())
        };
        match (before, trouble) {
            (Some(true), Some(trouble)) => tracing::warn!("{device}: {trouble}"),
            (Some(false), None) => tracing::info!("{device}: connected again"),
            _ => {}
        }
    }

    /// Blocks until `done`, or for `limit_s`. Says whether it was done.
    pub fn wait(&self, limit_s: f64, mut done: impl FnMut(&mut Desk) -> bool) -> bool {
        let deadline_s = self.clock.now_s() + limit_s;
        while !done(&mut self.desk()) {
            if self.clock.now_s() > deadline_s {
                return false;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        true
    }

    /// Waits until each drive has acknowledged its action. The error names those that did not, and why.
    pub fn await_acknowledgement(&self, actions: [Action; 3]) -> Result<(), String> {
        let pending = |desk: &Desk, index: usize| {
            actions[index] != Action::None && desk.drives[index].done != actions[index]
        };
        self.wait(self.patience_s, |desk| {
            let will_not = |index: usize| match actions[index] {
                Action::Move { .. } => desk.drives[index].is_held(),
                Action::Jog { .. } => desk.drives[index].alarm.is_some(),
                Action::None | Action::Halt => false,
            };
            self.plan.drives().all(|drive| !pending(desk, drive.index()) || will_not(drive.index()))
        });
        let failures: Vec<_> = (self.plan.drives())
            .filter(|drive| pending(&self.desk(), drive.index()))
            .map(|drive| {
                format!(
                    "{} did not acknowledge ({})",
                    drive.device,
                    self.diagnose(drive.device).unwrap_or_default()
                )
            })
            .collect();
        if failures.is_empty() { Ok(()) } else { Err(failures.join("; ")) }
    }

    /// The legs' moves to `tilt`.
    pub fn leg_actions(&self, tilt: Tilt) -> [Action; 2] {
        let Some(legs) = &self.plan.legs else { return [Action::None; 2] };
        let extensions_m = legs.safe_extensions_m(tilt);
        [0, 1].map(|leg| Action::Move { position_m: extensions_m[leg], speed_m_s: legs.speed_m_s(leg) })
    }

    /// Where the device was looked for, what was seen there, and what to try.
    pub fn diagnose(&self, device: Device) -> Option<String> {
        Some(format!("{}: {}", self.plan.place_of(device)?, self.finding(device)))
    }

    pub fn finding(&self, device: Device) -> String {
        let mut desk = self.desk();
        let condition = self.plan.drive(device).and_then(|drive| desk.drives[drive.index()].complaint(drive));
        let health = desk.health(device);
        match (health.trouble.clone().or(condition), health.last_s) {
            (Some(trouble), _) => trouble,
            (None, Some(last_s)) => format!("last heard {:.2} s ago", self.clock.now_s() - last_s),
            (None, None) => super::sensors::silence_advice(&self.plan, device),
        }
    }
}

impl Failsafe for Shared {
    fn level(&self) -> Result<(), String> {
        let emergency =
            self.halted.load(Relaxed) || self.desk().interlocks.is_some_and(|inputs| inputs.emergency_stop);
        let actions = match (emergency, self.armed.load(Relaxed), self.leg_actions(Tilt::LEVEL)) {
            (true, ..) => [Action::Halt; 3],
            (false, true, [roll, pitch]) => [roll, pitch, Action::Halt],
            (false, false, _) => [Action::None, Action::None, Action::Halt],
        };
        let given_s = self.clock.now_s();
        for (drive, action) in self.desk().drives.iter_mut().zip(actions) {
            drive.overruled = Some(Demand { action, given_s });
        }
        self.await_acknowledgement(actions)
    }
}
