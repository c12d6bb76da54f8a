//! Puts the status together, from the loop's latest snapshot and the supervisor.

use strum::IntoEnumIterator;

use super::api::{
    ControlHolder, DeviceHealth, ExternalLaw, LatchedFault, Progress, ShadowStatus, Signals, Status, Usage,
};
use super::state::ServerState;
use super::supervisor::Activity;
use crate::controller::safety::rule;
use crate::session::explain;
use crate::signals::{Device, Fault, LinkState, LinkStatus, ShadowSample, Signal};

const NOT_LEVEL: &str = "the table is not level; a stop levels it, once any emergency stop has been reset";

impl ServerState {
    pub fn status(&self) -> Status {
        let (mut usage, control) = self.usage();
        let mut snapshot = self.cell().get();
        let (status, mut row) = (snapshot.tick.status, snapshot.tick.row);
        // Even a loop that hangs cannot hide an emergency stop.
        let is_emergency = self.interrupts.stops().emergency != snapshot.stops.emergency;
        snapshot.latched.insert_if(is_emergency, Fault::EmergencyStop);
        if usage.recording.is_none() {
            row[Signal::Time] = f64::NAN;
        }
        if let Some(progress) = &mut usage.scenario {
            progress.t_s = row.get(Signal::Time);
        }

        let mut setup = self.setup().clone();
        let is_at_rest = !status.state.is_live() && usage.scenario.is_none();
        setup.warnings.extend((is_at_rest && status.level == Some(false)).then(|| NOT_LEVEL.to_owned()));
        let blocker = status.blocker.map(|blocker| explain(blocker, !snapshot.latched.is_empty()));
        let latched = |name| LatchedFault {
            name,
            device: snapshot.device_of(name),
            advice: rule(name).advice,
            clearing: rule(name).clearing.to_string(),
        };
        let devices = Device::iter().zip(status.health);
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
        Status {
            controller: setup.controller_name.clone().map(|name| ExternalLaw { name, link }),
            version: env!("CARGO_PKG_VERSION"),
            setup,
            usage,
            state: status.state,
            mode: status.mode,
            level: status.level,
            clock_s: snapshot.tick.clock_s,
            blocker: blocker.or_else(|| self.disk_trouble()).filter(|_| is_at_rest),
            faults: snapshot.latched.iter().map(latched).collect(),
            control,
            devices: devices
                .filter_map(|(name, health)| Some(DeviceHealth { name, health: health? }))
                .collect(),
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
        };
        (usage, supervisor.controller(self.clock.now_s()))
    }
}
