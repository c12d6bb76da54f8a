//! The ideal motion that a flight would have in space, with only orbital forces and a weightless tether.

use super::hcw::orbit_motion;
use crate::controller::estimation::{Model, TetherEstimate};
use crate::controller::safety::SpoolRamp;
use crate::signals::{Orbit, Vec2};

/// The largest phase of the tether's oscillation that one integration step may span.
const STEP_RAD: f64 = 0.25;
const MAX_STEPS: f64 = 128.0;

/// The state of the ideal solution.
#[derive(Debug, Clone, Copy)]
pub struct IdealMotion {
    pub position_m: Vec2,
    pub velocity_m_s: Vec2,
    /// The tether's measured length minus the length that the spool gives.
    extra_length_m: f64,
}

impl IdealMotion {
    pub fn new(position_m: Vec2, velocity_m_s: Vec2, tether: &TetherEstimate, model: &Model) -> Self {
        // A tether that is longer than its nominal length must not start the solution overstretched.
        let stretch_m = tether.tension_n.max(0.0) / model.stiffness_n_m(tether.length_m);
        let end_m = tether.end_m().max(model.chord(position_m).0 - stretch_m);
        Self { position_m, velocity_m_s, extra_length_m: end_m - tether.length_m }
    }

    /// Advances by `elapsed_s`, to the time of `spool`. The tether acts as impulses, between which the motion
    /// is exact.
    pub fn advance(&mut self, orbit: &Orbit, model: &Model, spool: &SpoolRamp, elapsed_s: f64) {
        let ring_rad_s = if model.tethered { model.ring_rad_s(spool.length_m) } else { 0.0 };
        let steps = (elapsed_s * ring_rad_s / STEP_RAD).ceil().clamp(1.0, MAX_STEPS);
        let step_s = elapsed_s / steps;
        let ring_rad_s = ring_rad_s.min(STEP_RAD / step_s);
        for steps_left in (0..steps as u32).rev() {
            self.drift(orbit, step_s / 2.0);
            let length_m = spool.length_m - spool.speed_m_s * step_s * (f64::from(steps_left) + 0.5);
            let (distance_m, direction) = model.chord(self.position_m);
            let stretch_m = distance_m - length_m - self.extra_length_m;
            if stretch_m > 0.0 {
                let stretch_m_s = self.velocity_m_s.dot(&direction) - spool.speed_m_s;
                let pull_m_s2 = ring_rad_s.powi(2) * (stretch_m + model.relaxation_s * stretch_m_s);
                self.velocity_m_s -= direction * (pull_m_s2.max(0.0) * step_s);
            }
            self.drift(orbit, step_s / 2.0);
        }
    }

    fn drift(&mut self, orbit: &Orbit, time_s: f64) {
        [self.position_m, self.velocity_m_s, _, _, _] =
            orbit_motion(orbit, self.position_m, self.velocity_m_s, time_s);
    }
}
