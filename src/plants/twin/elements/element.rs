//! What every force element does.

use std::fmt::Debug;

use crate::plants::twin::body::Body;
use crate::plants::twin::step_limit::StepLimit;
use crate::signals::{PayloadTruth, Vec2};

/// The floater's place among the bodies. The bench's further bodies follow it in their own order.
pub const FLOATER: usize = 0;

/// What the controller asks of the elements.
#[derive(Debug, Clone, Copy, Default)]
pub struct Inputs {
    /// In the floater's own frame.
    pub force_n: Vec2,
    pub torque_n_m: f64,
    /// Of the orbit that the table emulates. Zero without one.
    pub mean_motion_rad_s: f64,
}

/// Something that acts on bodies. It is made for one length of step, and does a fixed amount of work in each.
pub trait Element: Debug + Send {
    /// Adds to the bodies' loads, once they have moved on by a step.
    fn load(&mut self, bodies: &mut [Body], inputs: &Inputs);

    /// Changes the bodies' velocities at once, at the end of a step.
    fn collide(&mut self, _bodies: &mut [Body]) {}

    /// `None` if any step will do.
    fn step_limit(&self, bodies: &[Body]) -> Option<StepLimit>;

    /// Fills in its signals.
    fn report(&self, bodies: &[Body], truth: &mut PayloadTruth);

    /// What its springs hold.
    #[cfg(test)]
    fn energy_j(&self, _bodies: &[Body]) -> f64 {
        0.0
    }
}

/// A spring and a damper side by side.
#[derive(Debug, Clone, Copy)]
pub struct Spring {
    pub stiffness_n_m: f64,
    pub damping_n_s_m: f64,
}

impl Spring {
    /// With this damping ratio for `mass_kg` on it.
    pub fn new(stiffness_n_m: f64, damping_ratio: f64, mass_kg: f64) -> Self {
        Self { stiffness_n_m, damping_n_s_m: 2.0 * damping_ratio * (stiffness_n_m * mass_kg).sqrt() }
    }

    /// The force of a contact or a thread, which acts only one way. In the step in which it closes, the damper
    /// counts only the travel since then, so a rebound does not depend on where between two steps it began.
    pub fn one_way_n(&self, depth_m: f64, rate_m_s: f64, step_s: f64) -> f64 {
        if depth_m <= 0.0 {
            return 0.0;
        }
        (self.stiffness_n_m * depth_m + self.damping_n_s_m * rate_m_s.min(depth_m / step_s)).max(0.0)
    }

    /// Pulls `bodies[second]` to `bodies[first]`, where the first's point `at_m` is `offset_m` short of the second's.
    /// Both feel the force at the same point, which keeps their angular momentum.
    pub fn join(&self, bodies: &mut [Body], [first, second]: [usize; 2], at_m: Vec2, offset_m: Vec2) {
        let point_m = at_m + offset_m;
        let rate_m_s = bodies[second].velocity_at_m_s(point_m) - bodies[first].velocity_at_m_s(point_m);
        let force_n = offset_m * self.stiffness_n_m + rate_m_s * self.damping_n_s_m;
        bodies[first].push_at(point_m, force_n);
        bodies[second].push_at(point_m, -force_n);
    }

    #[cfg(test)]
    pub fn energy_j(&self, stretch_m: f64) -> f64 {
        self.stiffness_n_m * stretch_m.powi(2) / 2.0
    }
}

/// The mass with which two masses move against each other.
pub fn reduced_mass_kg(first_kg: f64, second_kg: f64) -> f64 {
    first_kg * second_kg / (first_kg + second_kg)
}

/// The unit vector at `angle_rad` from +x.
pub fn direction(angle_rad: f64) -> Vec2 {
    let (sin, cos) = angle_rad.sin_cos();
    Vec2::new(cos, sin)
}

/// Turned a quarter anticlockwise.
pub fn left_of(vector: Vec2) -> Vec2 {
    Vec2::new(-vector.y, vector.x)
}
