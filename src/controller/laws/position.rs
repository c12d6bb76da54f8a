//! Position mode: follow a trajectory, by LQR or PID.

use super::context::{LawContext, LawOutput};
use super::lqr::lqr;
use super::pid::PositionPid;
use super::reference::{Kinematics, Reference, at_rest};
use crate::signals::{PositionLaw, Trajectory};

/// The law of position mode.
#[derive(Debug)]
pub struct PositionControl {
    reference_m: Reference,
    law: PositionLaw,
    pid: PositionPid,
}

impl PositionControl {
    pub fn new(trajectory: Trajectory, law: PositionLaw) -> Self {
        Self { reference_m: Reference::new(trajectory), law, pid: PositionPid::default() }
    }

    pub fn set_goal(&mut self, trajectory: Trajectory, law: PositionLaw, since_s: f64) {
        self.reference_m.continue_with(trajectory, since_s);
        self.law = law;
    }

    pub fn update(&mut self, context: &LawContext) -> LawOutput {
        self.reference_m.start_from(context.estimate.position_m);
        let reference = within_tether(context, self.reference_m.at(context.ahead_s));
        let command_m_s2 = match self.law {
            PositionLaw::Lqr => lqr(context, &reference),
            PositionLaw::Pid => self.pid.command_m_s2(context, &reference),
        };
        LawOutput::new(command_m_s2, Some(self.reference_m.at(context.since_s)[0]))
    }
}

/// The reference, limited to the tether's present length while the spool is moving.
fn within_tether(context: &LawContext, reference: Kinematics) -> Kinematics {
    const CLEARANCE_M: f64 = 0.01;
    let LawContext { model, spool, .. } = context;
    let (distance_m, direction) = model.chord(reference[0]);
    if !model.tethered || spool.goal.is_none() || distance_m < spool.length_m - CLEARANCE_M {
        return reference;
    }
    let mut held_back = at_rest(model.anchor_m + direction * (spool.length_m - CLEARANCE_M));
    held_back[1] = direction * spool.speed_m_s;
    held_back
}
