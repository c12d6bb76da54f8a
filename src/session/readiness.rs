//! Observes a bench before arming it, to see whether it is ready and to measure its devices' rates.

use super::runtime::{Snapshot, StopCount};
use super::{Conditions, Plan, Session, SessionError};
use crate::controller::scenario::{ARM_WITHIN_S, Cues};
use crate::plants::hardware::MAX_START_UP_S;
use crate::settings::Bench;
use crate::signals::{Blocker, Device, Request};

/// The number of messages that is enough to measure a rate.
const MIN_MESSAGES: f64 = 8.0;
const MIN_LISTENING_S: f64 = 0.5;
/// The fraction of the configured rate above which a lower measured rate is put down to jitter.
const SAME_RATE_SHARE: f64 = 0.85;
/// The factor by which the bus must be slower than planned to cause a warning.
const NOTABLY_SLOWER: f64 = 1.5;

/// A plan's bench and bus, at the rates that were measured.
#[derive(Clone)]
pub struct Measured {
    pub bench: Bench,
    pub conditions: Conditions,
    /// A warning for each rate that is lower than the plan's.
    pub warnings: Vec<String>,
}

impl Session {
    /// Fails unless the idle bench could be armed now. It waits a while for a silent device.
    pub fn require_ready(&mut self, stops_seen: StopCount) -> Result<(), SessionError> {
        self.await_rest()?;
        self.check_latch()?;
        self.listen(stops_seen)?;
        self.cell().read(|snapshot| match snapshot.tick.status.blocker {
            Some(blocker) => {
                Err(SessionError::NotReady { blocker, is_latched: !snapshot.latched.is_empty() })
            }
            None => Ok(()),
        })
    }

    /// Fails if a fault could not be latched on disk. Any fault that is already there is raised in the cycle.
    pub(super) fn check_latch(&mut self) -> Result<(), SessionError> {
        let Some(latch) = &self.latch else { return Ok(()) };
        let (on_disk, known) = (latch.check()?, self.cell().read(|snapshot| snapshot.latched));
        let mut unknown = on_disk.iter().filter(|fault| !known.contains(*fault));
        unknown.try_for_each(|fault| self.cue(Cues::asking([Request::Raise(fault)]), None))
    }

    /// Waits until every device has been sending for long enough to measure its rate.
    pub(super) fn listen(&mut self, stops_seen: StopCount) -> Result<(), SessionError> {
        let (interrupts, has_wires) = (self.environment.interrupts.clone(), self.drivers.is_some());
        if let Some(drivers) = self.drivers.clone() {
            self.wait_until(MAX_START_UP_S, |_| {
                interrupts.has_stopped_since(stops_seen) || !drivers.is_starting()
            });
        }
        self.wait_until(ARM_WITHIN_S, |snapshot| {
            let is_silent = matches!(snapshot.tick.status.blocker, Some(Blocker::Silent(_)));
            interrupts.has_stopped_since(stops_seen) || !is_silent && (!has_wires || knows_rates(snapshot))
        });
        match self.cell().read(|snapshot| snapshot.is_broken) {
            true => Err(SessionError::Broken),
            false if interrupts.has_stopped_since(stops_seen) => Err(SessionError::Stopped),
            false => Ok(()),
        }
    }

    /// The plan's bench and bus, at the measured rates. The twin's rates are always the plan's.
    pub fn measure(&self, plan: &Plan) -> Measured {
        let (mut bench, mut conditions, mut warnings) =
            (plan.settings().bench.clone(), plan.conditions, Vec::new());
        let Some(drivers) = &self.drivers else { return Measured { bench, conditions, warnings } };
        // The cycle takes only the newest pose, so it cannot measure a camera rate above the loop's.
        let (loop_hz, health) =
            (self.bench.timing.rate_hz, self.cell().read(|snapshot| snapshot.tick.status.health));
        for (device, described_hz) in [
            (Device::Camera, &mut bench.camera.model.rate_hz),
            (Device::LoadCell, &mut bench.load_cell.model.rate_hz),
        ] {
            let measured_hz = health[device as usize].map_or(0.0, |health| health.rate_hz);
            if measured_hz > 0.0 && measured_hz < SAME_RATE_SHARE * described_hz.min(loop_hz) {
                warnings.push(format!(
                    "{device} was measured at {measured_hz:.1} Hz, and {device}.rate_hz is {described_hz}"
                ));
                *described_hz = measured_hz;
            }
        }
        let planned_s = conditions.bus_period_s;
        conditions.bus_period_s = drivers.bus_period_s().max(planned_s);
        if conditions.bus_period_s > (NOTABLY_SLOWER * planned_s).max(bench.period_s()) {
            let [measured_hz, planned_hz] = [conditions.bus_period_s, planned_s].map(f64::recip);
            warnings.push(format!(
                "the bus was measured at {measured_hz:.0} Hz, and {planned_hz:.0} Hz was planned"
            ));
        }
        Measured { bench, conditions, warnings }
    }
}

fn knows_rates(snapshot: &Snapshot) -> bool {
    let elapsed_s = snapshot.tick.clock_s - snapshot.task_began_s;
    let mut heard = snapshot.tick.status.health.iter().flatten().filter(|health| health.ok);
    elapsed_s >= MIN_LISTENING_S && heard.all(|health| health.rate_hz * elapsed_s >= MIN_MESSAGES)
}
