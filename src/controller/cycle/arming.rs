//! What must hold before the bench may move.

use super::Cycle;
use crate::controller::estimation::Estimate;
use crate::controller::safety::{Findings, misfit};
use crate::signals::{Blocker, Device, Fault, Goal};

impl Cycle {
    /// The first thing that stands in the way of arming.
    pub(super) fn blocker(
        &self,
        clock_s: f64,
        estimate: Option<&Estimate>,
        findings: &Findings,
    ) -> Option<Blocker> {
        let latched =
            || self.latch.faults().iter().next().map(|fault| Blocker::Fault { fault, device: None });
        let found = || {
            findings.iter().next().map(|finding| match (finding.fault, finding.device) {
                (
                    Fault::PoseStale | Fault::LoadCellStale | Fault::DriveSilent | Fault::InputsSilent,
                    Some(device),
                ) => Blocker::Silent(device),
                (Fault::DriveRestarted, Some(device)) => Blocker::Unhomed(device),
                (fault, device) => Blocker::Fault { fault, device },
            })
        };
        let cold = || {
            let mut pulses = self.senses.pulses().into_iter().flatten();
            pulses.find(|(_, pulse)| !pulse.is_warm(clock_s)).map(|(device, _)| Blocker::Silent(device))
        };
        let no_tilt = || self.senses.drives.tilt().is_none().then_some(Blocker::Silent(Device::Roll));
        let contradicted =
            || misfit(&self.model, &self.bench.limits, estimate?, self.senses.estimator.filtered_tension_n());
        let no_gains = || self.gains.is_none().then_some(Blocker::NoGains);
        latched().or_else(found).or_else(cold).or_else(no_tilt).or_else(contradicted).or_else(no_gains)
    }

    /// Whether the bench has the sensors and the gains that a goal needs.
    pub(super) fn can_pursue(&self, goal: &Goal) -> bool {
        let equipment = self.senses.equipment;
        match goal {
            Goal::Level | Goal::Tilt(_) => true,
            Goal::Position { .. } | Goal::Orbit { .. } => equipment.camera,
            Goal::Tension { .. } => {
                equipment.camera
                    && equipment.load_cell
                    && self.gains.as_ref().is_some_and(|gains| !gains.tension.is_empty())
            }
        }
    }
}
