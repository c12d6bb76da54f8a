//! Hill-Clohessy-Wiltshire relative motion: ẍ = 3n²x + 2nẏ, ÿ = −2nẋ.

use super::controller::Context;
use super::reference::Kinematics;
use crate::controller::estimation::{Estimate, Model};
use crate::signals::{Orbit, Vec2};

/// The orbital acceleration of a moving body, and its first two derivatives. Only the first four
/// entries of `motion` matter.
pub fn orbital_forces(orbit: &Orbit, motion: &Kinematics) -> [Vec2; 3] {
    let radius_m = motion[0] - Vec2::from(orbit.origin_m);
    [
        field(orbit, radius_m, motion[1]),
        field(orbit, motion[1], motion[2]),
        field(orbit, motion[2], motion[3]),
    ]
}

/// Linear, so it maps each derivative of the state to the same derivative of the acceleration.
fn field(orbit: &Orbit, position: Vec2, velocity: Vec2) -> Vec2 {
    let n = orbit.mean_motion_rad_s;
    Vec2::new(3.0 * n * n * position.x + 2.0 * n * velocity.y, -2.0 * n * velocity.x)
}

/// The orbital forces on the floater as it really moves, with everything that acts on it.
pub fn forces_on_floater(orbit: &Orbit, estimate: &Estimate, model: &Model) -> [Vec2; 3] {
    let acceleration_m_s2 = net_acceleration_m_s2(estimate, model);
    let motion =
        [estimate.position_m, estimate.velocity_m_s, acceleration_m_s2, estimate.table_m_s3, Vec2::zeros()];
    orbital_forces(orbit, &motion)
}

fn net_acceleration_m_s2(estimate: &Estimate, model: &Model) -> Vec2 {
    let tether = &estimate.tether;
    let pull_n = if tether.taut { tether.tension_n } else { 0.0 };
    estimate.table_m_s2 + estimate.drift_m_s2() - tether.direction * (pull_n / model.mass_kg)
}

/// What a released floater needs besides the orbital forces. Any stray impulse along the track
/// grows into a drift, so the estimator's own corrections must not cause one.
#[derive(Debug)]
pub struct FreeFlight {
    last: Estimate,
    /// Motion that a pose revealed, and that the estimated velocity never showed.
    unpaid_m: Vec2,
    disturbance_m_s2: Vec2,
    spread_m_s2: f64,
}

impl FreeFlight {
    const PAY_OVER_S: f64 = 0.2;
    /// How fast an estimate of the disturbance loses its worth.
    const AGEING_PER_S: f64 = 0.3;

    pub fn starting_at(estimate: &Estimate) -> Self {
        Self {
            last: *estimate,
            unpaid_m: Vec2::zeros(),
            disturbance_m_s2: Vec2::zeros(),
            spread_m_s2: f64::INFINITY,
        }
    }

    pub fn command_m_s2(&mut self, context: &Context) -> Vec2 {
        let Context { orbit, estimate, model, elapsed_s, .. } = *context;
        let last = std::mem::replace(&mut self.last, *estimate);
        if last != *estimate {
            let expected_m = (last.velocity_m_s + estimate.velocity_m_s) * (elapsed_s / 2.0);
            self.unpaid_m += estimate.position_m - last.position_m - expected_m;
            // The lead for the table's lag has missed a correction of the velocity likewise.
            let expected_m_s = (net_acceleration_m_s2(&last, model) + net_acceleration_m_s2(estimate, model))
                * (elapsed_s / 2.0);
            self.unpaid_m += (estimate.velocity_m_s - last.velocity_m_s - expected_m_s) * model.lag_s;
        }
        let late_velocity_m_s = self.unpaid_m / Self::PAY_OVER_S.max(elapsed_s);
        self.unpaid_m -= late_velocity_m_s * elapsed_s;

        // After a push the filter doubts everything, but the table is no less level than it was.
        self.spread_m_s2 *= 1.0 + Self::AGEING_PER_S * elapsed_s;
        if estimate.disturbance_spread_m_s2 <= self.spread_m_s2 {
            (self.disturbance_m_s2, self.spread_m_s2) =
                (estimate.disturbance_m_s2, estimate.disturbance_spread_m_s2);
        }
        // Space has no level error and no friction, so those are cancelled. Nothing else is.
        field(&orbit, Vec2::zeros(), late_velocity_m_s) - self.disturbance_m_s2 - estimate.friction_m_s2
    }
}

/// Free motion, `t_s` after (or before) passing through the given state.
pub fn orbit_motion(orbit: &Orbit, position_m: Vec2, velocity_m_s: Vec2, t_s: f64) -> Kinematics {
    let n = orbit.mean_motion_rad_s;
    let origin_m = Vec2::from(orbit.origin_m);
    let (x, y, vx, vy) =
        (position_m.x - origin_m.x, position_m.y - origin_m.y, velocity_m_s.x, velocity_m_s.y);
    let (sin, cos) = (n * t_s).sin_cos();
    // sin(nt)/n and (1 − cos(nt))/n, which tend to t and 0 without an orbit.
    let (along_s, across_s) = if n > 1e-9 { (sin / n, (1.0 - cos) / n) } else { (t_s, 0.0) };
    let position = Vec2::new(
        (4.0 - 3.0 * cos) * x + along_s * vx + 2.0 * across_s * vy,
        6.0 * (sin - n * t_s) * x + y - 2.0 * across_s * vx + (4.0 * along_s - 3.0 * t_s) * vy,
    );
    let velocity = Vec2::new(
        3.0 * n * sin * x + cos * vx + 2.0 * sin * vy,
        6.0 * n * (cos - 1.0) * x - 2.0 * sin * vx + (4.0 * cos - 3.0) * vy,
    );
    let acceleration = field(orbit, position, velocity);
    let jerk = field(orbit, velocity, acceleration);
    [position + origin_m, velocity, acceleration, jerk, field(orbit, acceleration, jerk)]
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    const ORBIT: Orbit = Orbit { mean_motion_rad_s: 0.565, origin_m: [0.0, 0.0] };

    #[test]
    fn a_closed_orbit_is_a_two_by_one_ellipse() {
        let at = |turns: f64| {
            orbit_motion(&ORBIT, Vec2::new(0.04, 0.0), Vec2::new(0.0, -0.0452), turns * TAU / 0.565)[0]
        };
        assert!((at(0.25) - Vec2::new(0.0, -0.08)).norm() < 1e-12);
        assert!((at(1.0) - Vec2::new(0.04, 0.0)).norm() < 1e-12);
    }

    #[test]
    fn the_solution_satisfies_the_equations() {
        let orbit = Orbit { origin_m: [-1.0, 0.2], ..ORBIT };
        let at = |t_s| orbit_motion(&orbit, Vec2::new(0.03, -0.05), Vec2::new(0.01, 0.02), t_s);
        for order in 0..4 {
            assert!(((at(2.000_01)[order] - at(1.999_99)[order]) / 2e-5 - at(2.0)[order + 1]).norm() < 1e-7);
        }
    }
}
