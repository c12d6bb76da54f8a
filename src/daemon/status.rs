//! Builds the status from the loop's latest snapshot and the supervisor's state.

use strum::IntoEnumIterator;

use super::api::{
    ActiveFailure, Caution, ControlHolder, DeviceHealth, ExternalLaw, LatchedFault, Progress, ShadowStatus,
    Signals, Status, Subject, Usage,
};
use super::remedy::remedy;
use super::state::ServerState;
use super::supervisor::Activity;
use crate::controller::safety::rule;
use crate::session::explain;
use crate::signals::{Device, Fault, Injection, LinkState, LinkStatus, ShadowSample, Signal};

const NOT_LEVEL: &str = "the table is not level; a stop levels it, once any emergency stop has been reset";

impl ServerState {
    pub fn status(&self) -> Status {
        let (mut usage, control) = self.usage();
        let mut snapshot = self.cell().get();
        let (status, mut row) = (snapshot.tick.status, snapshot.tick.row);
        // Show an emergency stop even if the loop has hung and cannot latch it.
        let is_emergency = self.interrupts.stops().emergency != snapshot.stops.emergency;
        snapshot.latched.insert_if(is_emergency, Fault::EmergencyStop);
        if usage.recording.is_none() {
            row[Signal::Time] = f64::NAN;
        }
        if let Some(progress) = &mut usage.scenario {
            progress.t_s = row.get(Signal::Time);
        }

        let setup = self.setup().clone();
        let is_at_rest = !status.state.is_live() && usage.scenario.is_none();
        let is_level = status.level == Some(true);
        let mut cautions = setup.cautions.clone();
        cautions.retain(|caution| caution.about != Subject::Level || !is_level);
        if is_at_rest && status.level == Some(false) {
            cautions.push(Caution { about: Subject::Level, text: NOT_LEVEL.to_owned() });
        }
        let blocker = status.blocker.map(|blocker| explain(blocker, !snapshot.latched.is_empty()));
        let latched = |name| LatchedFault {
            name,
            device: snapshot.device_of(name),
            advice: rule(name).advice,
            clearing: rule(name).clearing.to_string(),
            remedy: remedy(name, setup.plant, is_level),
        };
        let faults = snapshot.latched.iter().map(latched).collect();
        let active = |(injection, until_s): (Injection, f64)| ActiveFailure {
            kind: injection.kind,
            device: injection.device,
            text: injection.to_string(),
            persistence: injection.kind.persistence(),
            remaining_s: until_s.is_finite().then_some(until_s - snapshot.tick.clock_s),
        };
        let devices: Vec<_> = (Device::iter().zip(status.health))
            .filter_map(|(name, health)| Some(DeviceHealth { name, health: health? }))
            .collect();
        let has_lost = |source| devices.iter().any(|device| device.name == source && !device.health.ok);
        let live = self.broadcaster.latest();
        for signal in live.signals.added().filter(|signal| snapshot.tick.row.get(*signal).is_none()) {
            row[signal] = live.row[signal];
        }
        let has_failed = [Fault::ControllerLate, Fault::ControllerInvalid, Fault::ControllerExited]
            .iter()
            .any(|fault| snapshot.latched.contains(*fault));
        let at_rest = LinkStatus {
            state: if has_failed { LinkState::Failed } else { LinkState::Idle },
            ..LinkStatus::default()
        };
        let link = if snapshot.is_in_run { snapshot.law } else { at_rest };
        let stale = live.signals.iter().filter(|signal| source_of(*signal).is_some_and(has_lost));
        let stale_signals = stale.map(|signal| signal.to_string()).collect();
        Status {
            controller: setup.controller_name.clone().map(|name| ExternalLaw { name, link }),
            version: env!("CARGO_PKG_VERSION"),
            started_at: self.started_at.clone(),
            setup,
            usage,
            state: status.state,
            mode: status.mode,
            level: status.level,
            clock_s: snapshot.tick.clock_s,
            blocker: blocker.or_else(|| self.disk_trouble()).filter(|_| is_at_rest),
            faults,
            warnings: cautions.iter().map(|caution| caution.text.clone()).collect(),
            cautions,
            injections: snapshot.injected.iter().map(active).collect(),
            control,
            devices,
            stale_signals,
            events_logged: self.broadcaster.log().count(),
            timing: live.timing,
            shadow: ShadowSample::read(&live.signals, &row).map(ShadowStatus::from),
            signals: Signals(live.signals, row),
        }
    }

    fn usage(&self) -> (Usage, Option<ControlHolder>) {
        let supervisor = self.supervisor();
        let (step, scenario) = match &supervisor.activity {
            Activity::Idle => (None, None),
            Activity::Manual { step, .. } => (step.as_deref().cloned(), None),
            Activity::Scenario { scenario, duration_s, .. } => {
                (None, Some(Progress { name: scenario.clone(), t_s: None, duration_s: *duration_s }))
            }
        };
        let usage = Usage {
            step,
            recording: supervisor.activity.run().map(str::to_owned),
            scenario,
            last_run: supervisor.last_run.clone(),
            runs_started: supervisor.runs_started,
            pending: supervisor.pending(),
        };
        (usage, supervisor.controller(self.clock.now_s()))
    }
}

/// The device that a signal depends on. If it fails, the signal keeps its last value or is only extrapolated.
fn source_of(signal: Signal) -> Option<Device> {
    match signal {
        Signal::X | Signal::Y | Signal::Yaw | Signal::PositionError => Some(Device::Camera),
        Signal::VelocityX | Signal::VelocityY | Signal::Speed => Some(Device::Camera),
        Signal::DisturbanceX | Signal::DisturbanceY => Some(Device::Camera),
        Signal::Tension | Signal::TensionFiltered => Some(Device::LoadCell),
        Signal::Roll => Some(Device::Roll),
        Signal::Pitch => Some(Device::Pitch),
        Signal::Length => Some(Device::Spool),
        _ => [
            "libration_deg",
            "emulation_error_m",
            "yaw_rate_deg_s",
            "yaw_error_deg",
            "docked",
            "dock_distance_m",
        ]
        .contains(&signal.name())
        .then_some(Device::Camera),
    }
}
