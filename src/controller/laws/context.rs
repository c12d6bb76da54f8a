//! The inputs and outputs of the control laws.

use super::hcw::orbital_forces;
use super::reference::Kinematics;
use crate::controller::estimation::{Estimate, Model, STILL_M_S};
use crate::controller::safety::{SpoolPace, SpoolRamp};
use crate::signals::{Gains, Orbit, Reply, Tilt, Vec2};

/// What the cycle gives the controller in each tick.
pub struct LawInputs<'a> {
    pub clock_s: f64,
    pub elapsed_s: f64,
    /// How far ahead of `clock_s` the estimate is.
    pub command_delay_s: f64,
    pub model: &'a Model,
    pub gains: &'a Gains,
    pub estimate: Option<&'a Estimate>,
    pub spool: &'a SpoolRamp,
    /// The last command, after the limits.
    pub applied: Tilt,
    /// The external law's current reply.
    pub reply: Option<Reply>,
}

/// What the controller gives a feedback law in each tick.
pub(super) struct LawContext<'a> {
    pub model: &'a Model,
    pub gains: &'a Gains,
    pub estimate: &'a Estimate,
    pub spool: &'a SpoolRamp,
    /// The emulated orbit. Its mean motion is zero while orbital forces are off.
    pub orbit: Orbit,
    /// The orbital acceleration of the floater, and its two derivatives.
    pub orbital: [Vec2; 3],
    pub elapsed_s: f64,
    /// The time since the goal was set.
    pub since_s: f64,
    /// The value of `since_s` when the command takes effect. The estimate is for that time, so the reference
    /// must be too.
    pub ahead_s: f64,
    /// The last cycle's command before the limits minus its command after them, for anti-windup.
    pub shortfall_m_s2: Vec2,
    pub reply: Option<Reply>,
}

impl LawContext<'_> {
    /// The acceleration, jerk and snap that keep a floater on the reference.
    pub fn feed_forward(&self, reference: &Kinematics) -> [Vec2; 3] {
        let orbital = orbital_forces(&self.orbit, reference);
        let drift_m_s2 = self.estimate.disturbance_m_s2 + self.friction_m_s2(reference);
        [reference[2] - orbital[0] - drift_m_s2, reference[3] - orbital[1], reference[4] - orbital[2]]
    }

    /// The friction to compensate. On a floater at rest, it opposes the direction in which the floater should
    /// move.
    fn friction_m_s2(&self, reference: &Kinematics) -> Vec2 {
        const CLOSING_PER_S: f64 = 0.2;
        let Estimate { position_m, velocity_m_s, .. } = *self.estimate;
        let wanted_m_s = reference[1] + (reference[0] - position_m) * CLOSING_PER_S;
        let stillness = (1.0 - velocity_m_s.norm() / (3.0 * STILL_M_S)).max(0.0);
        self.model.friction_at_m_s2(
            position_m,
            velocity_m_s + wanted_m_s.cap_magnitude(2.0 * STILL_M_S) * stillness,
        )
    }

    /// The reference, brought to within `max_error_m` of the floater.
    pub fn within(&self, max_error_m: f64, reference: &Kinematics) -> Kinematics {
        let (mut nearer, position_m) = (*reference, self.estimate.position_m);
        nearer[0] = position_m + (reference[0] - position_m).cap_magnitude(max_error_m);
        nearer
    }
}

/// A law's output, before the limits.
#[derive(Debug, Clone, Copy)]
pub struct LawOutput {
    pub acceleration_m_s2: Vec2,
    pub targets: Targets,
    pub spool_pace: SpoolPace,
}

impl LawOutput {
    pub fn new(acceleration_m_s2: Vec2, target_m: Option<Vec2>) -> Self {
        Self {
            acceleration_m_s2,
            targets: Targets { position_m: target_m, ..Targets::default() },
            spool_pace: SpoolPace::FULL,
        }
    }

    pub fn level() -> Self {
        Self::new(Vec2::zeros(), None)
    }
}

/// The current references, for the recording.
#[derive(Debug, Clone, Copy, Default)]
pub struct Targets {
    pub position_m: Option<Vec2>,
    pub tension_n: Option<f64>,
    pub yaw_rad: Option<f64>,
    /// The floater's position on the ideal orbital motion after a release, at the time of the estimate.
    pub ideal_m: Option<Vec2>,
}
