//! The conditions for arming the bench.

use super::monitors::Monitors;
use crate::controller::estimation::Estimate;
use crate::controller::safety::{Findings, Latch};
use crate::signals::{Blocker, Device, Equipment, Fault, Gains, Goal};

/// The first reason why the bench cannot be armed, if there is one.
pub fn blocker(
    clock_s: f64,
    monitors: &Monitors,
    latch: &Latch,
    estimate: Option<&Estimate>,
    findings: &Findings,
) -> Option<Blocker> {
    let latched = || latch.faults().iter().next().map(|fault| Blocker::Fault { fault, device: None });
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
        let mut devices = monitors.liveness().into_iter().flatten();
        devices.find(|(_, liveness)| !liveness.is_warm(clock_s)).map(|(device, _)| Blocker::Silent(device))
    };
    let no_tilt = || monitors.drives.tilt().is_none().then_some(Blocker::Silent(Device::Roll));
    let contradicted = || monitors.motion.contradiction(estimate?, monitors.estimator.filtered_tension_n());
    latched().or_else(found).or_else(cold).or_else(no_tilt).or_else(contradicted)
}

/// Whether the bench has the sensors and the gains that a goal needs.
pub fn supports(goal: &Goal, equipment: Equipment, gains: Option<&Gains>) -> bool {
    match goal {
        Goal::Level | Goal::Tilt(_) => true,
        Goal::Position { .. } | Goal::Orbit { .. } | Goal::External { .. } => equipment.camera,
        Goal::Tension { .. } => {
            equipment.camera && equipment.load_cell && gains.is_some_and(|gains| !gains.tension.is_empty())
        }
    }
}
