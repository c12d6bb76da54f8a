//! The operations on an idle bench: level, reset and tare.

use super::runtime::{Interrupts, Snapshot, StopCount};
use super::{Session, SessionError};
use crate::controller::scenario::Cues;
use crate::plants::hardware::{Access, StateFile, locked, no_drives};
use crate::settings::Loaded;
use crate::signals::{Device, DriveCondition, DriveError, Fault, FaultSet, Request, Signal};

/// How long the drives and the interlock inputs get to answer for the first time.
const ANSWER_WITHIN_S: f64 = 2.0;
/// How long to wait for a cleared alarm to show in the readings, or for a leg to arrive.
const SETTLE_WITHIN_S: f64 = 1.0;
const MIN_TARE_SAMPLES: usize = 3;
/// How long a tare waits for load-cell readings, of which there are none just after a run.
const TARE_WITHIN_S: f64 = 1.0;
/// The least slack at which the tether is trusted to be slack.
const SLACK_MARGIN_M: f64 = 0.002;

/// What a reset did.
pub struct Cleared {
    pub cleared: FaultSet,
    /// The faults that stay latched, because their causes are still there.
    pub kept: FaultSet,
    /// What is wrong with each drive that is not ready.
    pub complaints: Vec<(Device, String)>,
    pub has_alarm: bool,
}

impl Session {
    /// Opens a real bench's drives for [`Self::reset`].
    pub fn open_to_reset(loaded: &Loaded, interrupts: &Interrupts) -> Result<Self, SessionError> {
        Self::open_drives(loaded, Access::Drives, interrupts)
    }

    /// Opens a real bench's drives for [`Self::level`]. If the state file cannot be read, it may hide a
    /// latched emergency stop. The spool is then halted and this fails, unless the operator has set
    /// `ignores_state`.
    pub fn open_to_level(
        loaded: &Loaded,
        ignores_state: bool,
        interrupts: &Interrupts,
    ) -> Result<Self, SessionError> {
        let bench = &loaded.settings.bench;
        bench.drives.as_ref().ok_or_else(|| loaded.locate(no_drives()))?;
        let mut session = Self::open_drives(loaded, Access::Rescue, interrupts)?;
        match (StateFile::of(bench, loaded.bench_path.as_deref()).load(), session.drivers()) {
            (Err(error), Some(drivers)) if !ignores_state => {
                drivers.force_halt();
                let _ = session.await_confirmation().inspect_err(|error| tracing::error!("{error}"));
                Err(SessionError::UnknownState(error))
            }
            _ => Ok(session),
        }
    }

    /// Halts the spool and levels the legs, even with a fault latched, unless that is an emergency stop.
    pub fn level(&mut self) -> Result<(), SessionError> {
        self.await_drives()?;
        self.refuse_emergency_stop()?;
        self.cue(Cues::asking([Request::Level]), None)?;
        self.await_rest()?;
        self.refuse_emergency_stop()?;
        self.await_confirmation()?;
        let is_shown = self.wait_until(SETTLE_WITHIN_S, |snapshot| snapshot.tick.status.level == Some(true));
        self.refuse_emergency_stop()?;
        let is_level = self.drivers().map_or(is_shown, |drivers| drivers.is_level());
        self.drivers().map_or(Ok(()), |drivers| drivers.save_positions())?;
        Ok(is_level.then_some(()).ok_or(DriveError::NotLevel)?)
    }

    /// Clears the drives' alarms, and the faults whose causes have gone. Moves nothing.
    pub fn reset(&mut self, stops_seen: StopCount) -> Result<Cleared, SessionError> {
        self.await_drives()?;
        self.check_latch()?;
        if self.cell().read(is_emergency_stop_active) {
            return Err(SessionError::EmergencyStopActive);
        }
        self.cue(Cues { clear_alarms: true, ..Cues::default() }, Some(stops_seen))?;
        self.drivers().inspect(|drivers| drivers.clear_alarms());
        let since_s = self.cell().read(|snapshot| snapshot.tick.clock_s);
        self.wait_until(SETTLE_WITHIN_S, |snapshot| {
            snapshot.tick.clock_s > since_s
                && snapshot.tick.status.health.iter().flatten().all(|health| health.ok)
        });
        let before = self.cell().read(|snapshot| snapshot.latched);
        self.cue(Cues::asking([Request::Reset]), Some(stops_seen))?;
        self.latch.iter().try_for_each(|latch| latch.sync())?;

        let Snapshot { latched: kept, tick, .. } = self.snapshot();
        let is_unready =
            |drive: &Device| tick.status.health[*drive as usize].is_some_and(|health| !health.ok);
        let diagnose = |drive| Some((drive, self.drivers()?.diagnose(drive)?));
        Ok(Cleared {
            cleared: before.iter().filter(|fault| !kept.contains(*fault)).collect(),
            kept,
            complaints: Device::DRIVES.into_iter().filter(is_unready).filter_map(diagnose).collect(),
            has_alarm: self.cell().read(|snapshot| {
                snapshot
                    .conditions
                    .iter()
                    .any(|condition| matches!(condition, Some(DriveCondition::Alarm(_))))
            }),
        })
    }

    /// Takes the mean of the load cell's last second as zero, if the tether is known to be slack.
    pub fn tare(&mut self, stops_seen: StopCount) -> Result<(), SessionError> {
        self.await_rest()?;
        if locked(&self.fanout).loads_n.len() < MIN_TARE_SAMPLES {
            self.wait_until(TARE_WITHIN_S, |_| false);
        }
        let loads_n: Vec<_> = locked(&self.fanout).loads_n.iter().map(|sample| sample.value).collect();
        if loads_n.len() < MIN_TARE_SAMPLES {
            return Err(SessionError::NoLoadReadings);
        }
        self.require_slack()?;
        let zero_n = loads_n.iter().sum::<f64>() / loads_n.len() as f64;
        self.cue(Cues::asking([Request::Tare { zero_n }]), Some(stops_seen))?;
        self.tare_n = Some(zero_n);
        Ok(())
    }

    /// Fails unless the tether is known to be slack. A stale pose or length says nothing about the tether
    /// now.
    fn require_slack(&self) -> Result<(), SessionError> {
        let (tether, tick) = (&self.bench.tether, self.snapshot().tick);
        if !tether.attached {
            return Ok(());
        }
        let is_unknown = |device: &Device| match tick.status.health[*device as usize] {
            Some(health) => !health.ok,
            None => *device == Device::Camera,
        };
        if let Some(device) = [Device::Camera, Device::Spool].into_iter().find(is_unknown) {
            return Err(SessionError::SlackUnknown(device));
        }
        let span_m =
            (tick.row[Signal::X] - tether.anchor_m[0]).hypot(tick.row[Signal::Y] - tether.anchor_m[1]);
        (span_m <= tick.row[Signal::Length] - SLACK_MARGIN_M).then_some(()).ok_or(SessionError::MayBeTaut)
    }

    /// Waits for rest, and briefly for drives and inputs that have never answered.
    fn await_drives(&mut self) -> Result<(), SessionError> {
        self.await_rest()?;
        let is_unheard = |snapshot: &Snapshot, device: Device| {
            snapshot.tick.status.health[device as usize].is_some_and(|health| health.age_s.is_none())
        };
        let asked = [Device::Roll, Device::Pitch, Device::Spool, Device::Inputs];
        self.wait_until(ANSWER_WITHIN_S, |snapshot| {
            !asked.into_iter().any(|device| is_unheard(snapshot, device))
        });
        if self.cell().read(|snapshot| is_unheard(snapshot, Device::Inputs)) {
            tracing::warn!("the interlock inputs do not answer, so an emergency stop would go unseen");
        }
        Ok(())
    }

    fn refuse_emergency_stop(&self) -> Result<(), SessionError> {
        self.cell().read(|snapshot| match snapshot.latched.contains(Fault::EmergencyStop) {
            _ if is_emergency_stop_active(snapshot) => Err(SessionError::EmergencyStopActive),
            true => Err(SessionError::EmergencyStopLatched),
            false => Ok(()),
        })
    }
}

fn is_emergency_stop_active(snapshot: &Snapshot) -> bool {
    snapshot.interlocks.is_some_and(|inputs| inputs.emergency_stop)
}
