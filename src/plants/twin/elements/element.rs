//! The interface of a force element, and the helpers that elements share.

use std::fmt::Debug;

use crate::plants::twin::body::Body;
use crate::plants::twin::step_limit::StepLimit;
use crate::signals::{PayloadTruth, Vec2};

/// The floater's index among the bodies. The bench's additional bodies follow it in order.
pub const FLOATER: usize = 0;

/// The controller's inputs to the elements.
#[derive(Debug, Clone, Copy, Default)]
pub struct Inputs {
    /// The commanded thrust, in the floater's own frame.
    pub force_n: Vec2,
    pub torque_n_m: f64,
    /// The mean motion of the emulated orbit, or zero without one.
    pub mean_motion_rad_s: f64,
}

/// A force element, which acts on bodies. It is built for one step size, and does a fixed amount of work per
/// step.
pub trait Element: Debug + Send {
    /// Adds this element's forces to the bodies' loads, after their positions have advanced by a step.
    fn load(&mut self, bodies: &mut [Body], inputs: &Inputs);

    /// Applies impulses to the bodies at the end of a step.
    fn collide(&mut self, _bodies: &mut [Body]) {}

    /// The longest step that this element allows, or `None` if it has no limit.
    fn step_limit(&self, bodies: &[Body]) -> Option<StepLimit>;

    /// Writes this element's signals into `truth`.
    fn report(&self, bodies: &[Body], truth: &mut PayloadTruth);

    /// The energy stored in this element's springs.
    #[cfg(test)]
    fn energy_j(&self, _bodies: &[Body]) -> f64 {
        0.0
    }
}

/// A spring and a damper in parallel.
#[derive(Debug, Clone, Copy)]
pub struct Spring {
    pub stiffness_n_m: f64,
    pub damping_n_s_m: f64,
}

impl Spring {
    /// Creates a spring that has this damping ratio when it carries `mass_kg`.
    pub fn new(stiffness_n_m: f64, damping_ratio: f64, mass_kg: f64) -> Self {
        Self { stiffness_n_m, damping_n_s_m: 2.0 * damping_ratio * (stiffness_n_m * mass_kg).sqrt() }
    }

    /// The force of a contact or a thread, which acts in only one direction. In the step in which it engages,
    /// the damper counts only the travel since then, so that a rebound does not depend on when in the step it
    /// began.
    pub fn one_way_n(&self, depth_m: f64, rate_m_s: f64, step_s: f64) -> f64 {
        if depth_m <= 0.0 {
            return 0.0;
        }
        (self.stiffness_n_m * depth_m + self.damping_n_s_m * rate_m_s.min(depth_m / step_s)).max(0.0)
    }

    /// Joins two bodies with this spring, from the first's point `at_m` to the second's point at
    /// `at_m + offset_m`. The force acts on both at the same point, which conserves their angular momentum.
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

/// The reduced mass of two bodies.
pub fn reduced_mass_kg(first_kg: f64, second_kg: f64) -> f64 {
    first_kg * second_kg / (first_kg + second_kg)
}

/// The unit vector at `angle_rad` from +x.
pub fn direction(angle_rad: f64) -> Vec2 {
    let (sin, cos) = angle_rad.sin_cos();
    Vec2::new(cos, sin)
}

/// The vector rotated 90° anticlockwise.
pub fn left_of(vector: Vec2) -> Vec2 {
    Vec2::new(-vector.y, vector.x)
}
