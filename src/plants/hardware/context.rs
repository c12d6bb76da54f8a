//! The state that the drivers share with every thread except the cycle's.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use strum::IntoEnumIterator;
use tokio::sync::Notify;

use super::bus::{Action, DriveState, TimedAction};
use super::port_error::PortError;
use super::{DevicePlan, LinkStatistics, locked};
use crate::plants::Clock;
use crate::settings::{Bench, Limits};
use crate::signals::{Device, DriveError, Interlocks, Tilt};

/// The longest wait for drives to acknowledge, beyond their bus's own timeouts.
const ACKNOWLEDGE_S: f64 = 1.5;

/// How long to wait for a stop to be confirmed. A gateway or an adapter can restart within this time.
pub const CONFIRM_WITHIN_S: f64 = 10.0;

/// The polling interval for conditions that the drivers do not notify, such as a signal.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

/// What the drivers share with each other, and with every thread but the cycle's.
pub struct DriverContext {
    pub plan: DevicePlan,
    pub clock: Clock,
    /// The timeout for a demand. It lets a bus reach every drive, even if one of them is silent.
    pub demand_timeout_s: f64,
    /// The age of a drive's reading beyond which the cycle will have stopped the bench.
    pub max_reading_age_s: f64,
    pub loop_period_s: f64,
    /// The number of rejected inputs since the cycle last read this count.
    pub rejected: AtomicU32,
    /// Whether the cycle has commanded a move.
    pub armed: AtomicBool,
    /// Whether the cycle's last command to the legs was an emergency stop.
    pub halted: AtomicBool,
    /// Whether the load cell restarted after arming.
    pub tare_spoilt: AtomicBool,
    /// Notified when the state file may be out of date.
    pub worth_saving: Notify,
    /// Notified when a driver has changed the [`DeviceTable`].
    pub table_changed: Condvar,
    table: Mutex<DeviceTable>,
}

/// The latest known state of each device.
#[derive(Default)]
pub struct DeviceTable {
    health: [LinkStatistics; 6],
    /// The drives' states, in the order of [`Device::DRIVES`].
    pub drives: [DriveState; 3],
    pub interlocks: Option<Interlocks>,
    /// For each bus, how much longer than planned its transactions take.
    pub overhead_s: Vec<f64>,
}

impl DeviceTable {
    pub fn health(&mut self, device: Device) -> &mut LinkStatistics {
        &mut self.health[device as usize]
    }
}

impl DriverContext {
    pub fn new(plan: DevicePlan, bench: &Bench, clock: Clock, drives: [DriveState; 3]) -> Self {
        let table = DeviceTable { drives, overhead_s: vec![0.0; plan.buses.len()], ..DeviceTable::default() };
        let slowest_s = plan.buses.iter().map(|bus| bus.timeout_s + bus.period_s(0.0)).fold(0.0, f64::max);
        Self {
            plan,
            clock,
            demand_timeout_s: ACKNOWLEDGE_S + 4.0 * slowest_s,
            // Never use less than the default: one scenario may tighten the limit, but the next may not.
            max_reading_age_s: bench.limits.drive_age_s.max(Limits::default().drive_age_s),
            loop_period_s: bench.period_s(),
            rejected: AtomicU32::new(0),
            armed: AtomicBool::new(false),
            halted: AtomicBool::new(false),
            tare_spoilt: AtomicBool::new(false),
            worth_saving: Notify::new(),
            table_changed: Condvar::new(),
            table: Mutex::new(table),
        }
    }

    pub fn table(&self) -> MutexGuard<'_, DeviceTable> {
        locked(&self.table)
    }

    pub fn devices(&self) -> impl Iterator<Item = Device> {
        Device::iter().filter(|&device| self.plan.place_of(device).is_some())
    }

    /// Counts an input that could not be used. `why` says what it was, and what to try.
    pub fn reject(&self, device: Device, why: impl ToString) {
        let why = why.to_string();
        self.rejected.fetch_add(1, Relaxed);
        tracing::debug!("{device}: {why}");
        let mut table = self.table();
        let health = table.health(device);
        health.rejected += 1;
        health.last_rejected = Some(why.clone());
        health.trouble = Some(why);
    }

    /// Records that a device's port or connection has opened, or why it is closed.
    pub fn set_connection(&self, device: Device, trouble: Option<&PortError>) {
        let before = {
            let mut table = self.table();
            let health = table.health(device);
            health.trouble = trouble.map(PortError::to_string);
            health.connected.replace(trouble.is_none())
        };
        self.table_changed.notify_all();
        match (before, trouble) {
            (Some(true), Some(trouble)) => tracing::warn!("{device}: {trouble}"),
            (Some(false), None) => tracing::info!("{device}: connected again"),
            _ => {}
        }
    }

    /// Blocks until `done` is true or `limit_s` has passed, and returns whether it became true.
    pub fn wait(&self, limit_s: f64, mut done: impl FnMut(&mut DeviceTable) -> bool) -> bool {
        let deadline_s = self.clock.now_s() + limit_s;
        let mut table = self.table();
        while !done(&mut table) {
            if self.clock.now_s() > deadline_s {
                return false;
            }
            table = self
                .table_changed
                .wait_timeout(table, POLL_INTERVAL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        true
    }

    /// Whether each drive has either confirmed its demand or cannot confirm it.
    pub fn is_settled(&self, table: &DeviceTable, demands: [TimedAction; 3]) -> bool {
        self.plan.drives().all(|drive| {
            let (state, demand) = (&table.drives[drive.index()], demands[drive.index()]);
            state.has_confirmed(demand) || state.is_held(demand.action)
        })
    }

    /// Checks that every drive has confirmed its demand. The error names those that have not, and says why.
    pub fn confirmation(&self, demands: [TimedAction; 3]) -> Result<(), DriveError> {
        let failures: Vec<_> = (self.plan.drives())
            .filter(|drive| !self.table().drives[drive.index()].has_confirmed(demands[drive.index()]))
            .map(|drive| (drive.device, self.diagnose(drive.device).unwrap_or_default()))
            .collect();
        if failures.is_empty() { Ok(()) } else { Err(DriveError::Unconfirmed(failures)) }
    }

    /// The time between two commands to one drive, from the transactions timed so far.
    pub fn measured_period_s(&self, drive: Device) -> Option<f64> {
        let table = self.table();
        let mut buses = self.plan.buses.iter().zip(&table.overhead_s);
        let (bus, &overhead_s) = buses.find(|(bus, _)| bus.units().any(|(device, _)| device == drive))?;
        Some(bus.period_s(overhead_s))
    }

    /// The legs' moves to `tilt`.
    #[inline(always)]
    pub fn leg_actions(&self, tilt: Tilt) -> [Action; 2] {
        let Some(legs) = &self.plan.legs else { return [Action::None; 2] };
        let extensions_m = legs.safe_extensions_m(tilt);
        [0, 1].map(|leg| match (extensions_m[leg], legs.speed_m_s(leg)) {
            (position_m, speed_m_s) if tilt == Tilt::LEVEL => Action::Level { position_m, speed_m_s },
            (position_m, speed_m_s) => Action::Move { position_m, speed_m_s },
        })
    }

    /// A diagnosis of a device: where it was looked for, what was found, and what to try.
    pub fn diagnose(&self, device: Device) -> Option<String> {
        Some(format!("{}: {}", self.plan.place_of(device)?, self.problem(device)))
    }

    pub fn problem(&self, device: Device) -> String {
        let mut table = self.table();
        let condition =
            self.plan.drive(device).and_then(|drive| table.drives[drive.index()].complaint(drive));
        let health = table.health(device);
        let trouble = health.trouble.clone();
        let trouble =
            if health.connected == Some(true) { condition.or(trouble) } else { trouble.or(condition) };
        match (trouble, health.last_s) {
            (Some(trouble), _) => trouble,
            (None, Some(last_s)) => format!("last heard {:.2} s ago", self.clock.now_s() - last_s),
            (None, None) => super::advice::silence_advice(&self.plan, device, health),
        }
    }
}
