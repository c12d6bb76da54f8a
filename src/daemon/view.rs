//! The latest that is known of the bench.

use std::collections::VecDeque;

use strum::IntoEnumIterator;

use super::api::{Controller, DeviceHealth, Ghost, LatchedFault, Setup, Signals, Status};
use crate::controller::safety::rule;
use crate::signals::{Blocker, Device, Fault, ShadowSample, Signal, SignalTable, Stamped, Tick, Timing};

#[derive(Default)]
pub struct View {
    pub setup: Setup,
    pub tick: Tick,
    /// Whether `tick` is from the present session.
    pub is_current: bool,
    /// The daemon's clock at `tick`.
    pub clock_s: f64,
    pub timing: Timing,
    /// Of `tick`.
    pub signals: SignalTable,
    /// The device of each latched fault that has one.
    pub culprits: Vec<(Fault, Device)>,
    /// The load cell's last second, before any tare.
    pub loads_n: VecDeque<Stamped<f64>>,
    /// Why the disk cannot take a run.
    pub disk_trouble: Option<String>,
}

impl View {
    pub fn blocker(&self) -> Option<String> {
        let status = &self.tick.status;
        let of_the_bench = status.blocker.map(|blocker| match blocker {
            Blocker::Fault { fault, .. } if status.faults.contains(fault) => {
                format!("{blocker} is latched; mend the cause, then reset")
            }
            Blocker::LoadCellZero { measured_n, expected_n } => format!(
                "the load cell reads {measured_n:.3} N where the pose and tether.length_m give {expected_n:.3} N; tare it with the tether slack, or correct the length"
            ),
            _ => blocker.to_string(),
        });
        of_the_bench
            .or_else(|| self.disk_trouble.clone())
            .filter(|_| !status.state.is_live() && self.setup.scenario.is_none())
    }

    pub fn status(&self, control: Option<Controller>) -> Status {
        let status = &self.tick.status;
        let mut setup = self.setup.clone();
        if let Some(progress) = &mut setup.scenario {
            progress.t_s = self.tick.row.get(Signal::Time).filter(|_| self.is_current);
        }
        let latched = |name| LatchedFault {
            name,
            device: self.culprits.iter().find(|(fault, _)| *fault == name).map(|(_, device)| *device),
            advice: rule(name).advice,
            clearing: rule(name).clearing.to_string(),
        };
        let devices = Device::iter().zip(status.health);
        Status {
            version: env!("CARGO_PKG_VERSION"),
            setup,
            state: status.state,
            mode: status.mode,
            clock_s: self.clock_s,
            blocker: self.blocker(),
            faults: status.faults.iter().map(latched).collect(),
            control,
            devices: devices
                .filter_map(|(name, health)| Some(DeviceHealth { name, health: health? }))
                .collect(),
            timing: self.timing,
            signals: Signals(self.signals.clone(), self.tick.row),
            shadow: ShadowSample::read(&self.signals, &self.tick.row).map(Ghost::from),
        }
    }
}
