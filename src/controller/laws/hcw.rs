//! Hill-Clohessy-Wiltshire relative motion: ẍ = 3n²x + 2nẏ, ÿ = −2nẋ.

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

/// The orbital acceleration for a position and a velocity. It is linear, so their derivatives give its
/// derivatives.
pub fn field(orbit: &Orbit, position: Vec2, velocity: Vec2) -> Vec2 {
    let n = orbit.mean_motion_rad_s;
    Vec2::new(3.0 * n * n * position.x + 2.0 * n * velocity.y, -2.0 * n * velocity.x)
}

/// The orbital acceleration and its two derivatives, for the floater's estimated motion. The first derivative
/// also includes the lead for drag and flatness error, which the laws cancel as part of the drift.
pub fn forces_on_floater(orbit: &Orbit, estimate: &Estimate, model: &Model) -> [Vec2; 3] {
    let acceleration_m_s2 = net_acceleration_m_s2(estimate, model);
    let motion =
        [estimate.position_m, estimate.velocity_m_s, acceleration_m_s2, estimate.table_m_s3, Vec2::zeros()];
    let mut forces = orbital_forces(orbit, &motion);
    forces[1] -= model.defects.jerk_m_s3(estimate.position_m, estimate.velocity_m_s, acceleration_m_s2);
    forces
}

/// The floater's acceleration from the table, the drift and the tether together.
fn net_acceleration_m_s2(estimate: &Estimate, model: &Model) -> Vec2 {
    let tether = &estimate.tether;
    let pull_n = if tether.taut { tether.tension_n } else { 0.0 };
    estimate.table_m_s2 + estimate.drift_m_s2() - tether.direction * (pull_n / model.mass_kg)
}

/// The closed-form free motion, `t_s` after (or before) passing through the given state.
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
