//! What goes into a law, and what comes out.

use super::hcw::orbital_forces;
use super::reference::Kinematics;
use crate::controller::estimation::{Estimate, Model};
use crate::controller::safety::SpoolRamp;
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
    /// The external law's reply that is in force.
    pub reply: Option<Reply>,
}

/// What the controller gives a feedback law in each tick.
pub(super) struct LawContext<'a> {
    pub model: &'a Model,
    pub gains: &'a Gains,
    pub estimate: &'a Estimate,
    pub spool: &'a SpoolRamp,
    /// The orbit beneath the law. Its mean motion is zero while orbital forces are off.
    pub orbit: Orbit,
    /// The orbital acceleration of the floater, and its two derivatives.
    pub orbital: [Vec2; 3],
    pub elapsed_s: f64,
    /// The time since the goal was set.
    pub since_s: f64,
    /// The same time when the command takes effect. The estimate is of that moment, so a reference must be too.
    pub ahead_s: f64,
    /// What the last cycle asked for, less what the limits let through.
    pub shortfall_m_s2: Vec2,
    pub reply: Option<Reply>,
}

impl LawContext<'_> {
    /// The acceleration, jerk and snap that keep a floater on the reference.
    pub fn feed_forward(&self, reference: &Kinematics) -> [Vec2; 3] {
        let orbital = orbital_forces(&self.orbit, reference);
        let acceleration_m_s2 = reference[2] - orbital[0] - self.estimate.drift_m_s2();
        [acceleration_m_s2, reference[3] - orbital[1], reference[4] - orbital[2]]
    }
}

/// What a law asks for, before the limits.
#[derive(Debug, Clone, Copy)]
pub struct LawOutput {
    pub acceleration_m_s2: Vec2,
    pub targets: Targets,
    /// The share of its speed at which the spool may pay out.
    pub pay_out_share: f64,
}

impl LawOutput {
    pub fn new(acceleration_m_s2: Vec2, target_m: Option<Vec2>) -> Self {
        Self {
            acceleration_m_s2,
            targets: Targets { position_m: target_m, tension_n: None },
            pay_out_share: 1.0,
        }
    }

    pub fn level() -> Self {
        Self::new(Vec2::zeros(), None)
    }
}

/// The references in force, for the record.
#[derive(Debug, Clone, Copy, Default)]
pub struct Targets {
    pub position_m: Option<Vec2>,
    pub tension_n: Option<f64>,
}
