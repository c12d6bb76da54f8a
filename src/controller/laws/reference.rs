//! Steps, ramps, waypoints, sines and chirps, with the derivatives that feed-forward needs.

use std::f64::consts::{PI, TAU};

use crate::signals::{Trajectory, Vec2, Wave, Waypoint};

/// A value and its first four derivatives. For a position: velocity, acceleration, jerk and snap.
pub type Kinematics = [Vec2; 5];

/// A trajectory that is being followed, and the value that it started from.
#[derive(Debug)]
pub struct Reference {
    trajectory: Trajectory,
    start: Option<Vec2>,
}

impl Reference {
    pub fn new(trajectory: Trajectory) -> Self {
        Self { trajectory, start: None }
    }

    /// Sets the starting value, unless it is already set. A law calls this with the bench's present value.
    pub fn start_from(&mut self, present: Vec2) {
        self.start.get_or_insert(present);
    }

    /// Changes to a trajectory that starts where the old one had got to after `since_s`.
    pub fn continue_with(&mut self, trajectory: Trajectory, since_s: f64) {
        *self = Self { trajectory, start: self.start.map(|_| self.path_at(since_s)[0]) };
    }

    pub fn at(&self, since_s: f64) -> Kinematics {
        trajectory_at(&self.trajectory, self.start.unwrap_or_default(), since_s)
    }

    pub fn path_at(&self, since_s: f64) -> Kinematics {
        path_at(&self.trajectory, self.start.unwrap_or_default(), since_s)
    }

    pub fn wave_at(&self, since_s: f64) -> Kinematics {
        wave_at(self.trajectory.wave, since_s)
    }
}

pub fn at_rest(value: Vec2) -> Kinematics {
    [value, Vec2::zeros(), Vec2::zeros(), Vec2::zeros(), Vec2::zeros()]
}

/// The trajectory `elapsed_s` after it began at `start`.
pub fn trajectory_at(trajectory: &Trajectory, start: Vec2, elapsed_s: f64) -> Kinematics {
    let path = path_at(trajectory, start, elapsed_s);
    let wave = wave_at(trajectory.wave, elapsed_s);
    std::array::from_fn(|order| path[order] + wave[order])
}

/// The trajectory without its wave.
fn path_at(trajectory: &Trajectory, start: Vec2, elapsed_s: f64) -> Kinematics {
    if trajectory.shaper.0.is_empty() {
        return unshaped_at(trajectory, start, elapsed_s);
    }
    trajectory.shaper.parts().fold(at_rest(Vec2::zeros()), |sum, (delay_s, share)| {
        let part = if elapsed_s < delay_s {
            at_rest(start)
        } else {
            unshaped_at(trajectory, start, elapsed_s - delay_s)
        };
        std::array::from_fn(|order| sum[order] + part[order] * share)
    })
}

fn unshaped_at(trajectory: &Trajectory, start: Vec2, elapsed_s: f64) -> Kinematics {
    if trajectory.spline {
        return spline_at(&trajectory.waypoints, elapsed_s).unwrap_or(at_rest(start));
    }
    let (mut from_s, mut from) = (0.0, start);
    for waypoint in &trajectory.waypoints {
        let to = Vec2::from(waypoint.value);
        if elapsed_s < waypoint.after_s && waypoint.after_s > from_s {
            let leg_s = waypoint.after_s - from_s;
            let share = ((elapsed_s - from_s) / leg_s).max(0.0);
            let shape = if trajectory.eased { minimum_jerk(share) } else { [share, 1.0, 0.0, 0.0, 0.0] };
            let mut motion: Kinematics =
                std::array::from_fn(|order| (to - from) * (shape[order] / leg_s.powi(order as i32)));
            motion[0] += from;
            return motion;
        }
        (from_s, from) = (waypoint.after_s, to);
    }
    at_rest(from)
}

/// The uniform quintic B-spline of these control points, which runs from the third to the third from last.
fn spline_at(points: &[Waypoint], elapsed_s: f64) -> Option<Kinematics> {
    let last_span = points.len().checked_sub(6)?;
    let spacing_s = points[1].after_s - points[0].after_s;
    let knots = (elapsed_s - points[2].after_s) / spacing_s;
    let span = (knots as usize).min(last_span);
    let share = (knots - span as f64).clamp(0.0, 1.0);
    // Each derivative is the spline of the control points' differences, one degree lower.
    let mut control: [Vec2; 6] = std::array::from_fn(|index| points[span + index].value.into());
    Some(std::array::from_fn(|order| {
        let value = de_boor(control, 5 - order, share);
        (0..5).for_each(|index| control[index] = (control[index + 1] - control[index]) / spacing_s);
        value
    }))
}

fn de_boor(mut control: [Vec2; 6], degree: usize, share: f64) -> Vec2 {
    for left in (1..=degree).rev() {
        for index in 0..left {
            let weight = (share + (left - 1 - index) as f64) / left as f64;
            control[index] = control[index].lerp(&control[index + 1], weight);
        }
    }
    control[0]
}

/// 10s³ − 15s⁴ + 6s⁵ and its derivatives.
fn minimum_jerk(s: f64) -> [f64; 5] {
    [
        s * s * s * (10.0 + s * (-15.0 + 6.0 * s)),
        30.0 * (s * (1.0 - s)).powi(2),
        60.0 * s * (1.0 - s) * (1.0 - 2.0 * s),
        60.0 + 360.0 * s * (s - 1.0),
        720.0 * s - 360.0,
    ]
}

fn wave_at(wave: Option<Wave>, elapsed_s: f64) -> Kinematics {
    let Some((wave, (phase_rad, rate_rad_s))) = wave.and_then(|wave| Some((wave, phase(&wave, elapsed_s)?)))
    else {
        return at_rest(Vec2::zeros());
    };
    // A chirp is treated as a sine of its present frequency, which holds while that changes slowly.
    let (sin, cos) = libm::sincos(phase_rad);
    let shape = [sin, cos, -sin, -cos, sin];
    std::array::from_fn(|order| Vec2::from(wave.amplitude) * (shape[order] * rate_rad_s.powi(order as i32)))
}

/// The phase and its rate, or `None` once a chirp is over.
fn phase(wave: &Wave, elapsed_s: f64) -> Option<(f64, f64)> {
    let start_rad_s = TAU * wave.frequency_hz;
    let Some(chirp) = wave.chirp else { return Some((start_rad_s * elapsed_s, start_rad_s)) };
    let swept_s = elapsed_s.min(chirp.duration_s);
    let rate_rad_s = start_rad_s + (TAU * chirp.end_frequency_hz - start_rad_s) * swept_s / chirp.duration_s;
    let swept_rad = (start_rad_s + rate_rad_s) / 2.0 * swept_s;
    let phase_rad = swept_rad + rate_rad_s * (elapsed_s - swept_s);
    (elapsed_s <= chirp.duration_s || phase_rad < (swept_rad / PI).ceil() * PI)
        .then_some((phase_rad, rate_rad_s))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::signals::Chirp;

    #[test]
    fn each_derivative_is_the_slope_of_the_one_before() {
        let waypoints =
            [(2.0, [0.1, 0.0]), (5.0, [0.0, 0.1])].map(|(after_s, value)| Waypoint { after_s, value });
        let wave = Some(Wave { amplitude: [0.01, 0.02], frequency_hz: 0.3, chirp: None });
        let trajectory = Trajectory {
            waypoints: waypoints.into_iter().collect(),
            eased: true,
            wave,
            ..Trajectory::default()
        };
        for t_s in [0.3, 1.9, 3.0, 7.0] {
            let [before, now, after] =
                [-1e-5, 0.0, 1e-5].map(|dt_s| trajectory_at(&trajectory, Vec2::zeros(), t_s + dt_s));
            for order in 0..4 {
                assert!(((after[order] - before[order]) / 2e-5 - now[order + 1]).norm() < 1e-6);
            }
        }
    }

    /// A quintic B-spline turns t³ into t³ + 1.5h²t, where h is the spacing of its control points.
    #[test]
    fn a_spline_reproduces_a_cubic_with_its_derivatives() {
        let times_s = (-2..10).map(|index| 0.5 * f64::from(index));
        let waypoints = times_s.map(|after_s| Waypoint { after_s, value: [after_s.powi(3), 1.0] }).collect();
        let spline = Trajectory { waypoints, spline: true, ..Trajectory::default() };
        for t in [0.0, 0.7, 3.5] {
            let exact = [t * t * t + 0.375 * t, 3.0 * t * t + 0.375, 6.0 * t, 6.0, 0.0];
            let motion = trajectory_at(&spline, Vec2::zeros(), t);
            assert!(
                motion.iter().zip(exact).all(|(value, exact)| (value.x - exact).abs() < 1e-9),
                "{motion:?}"
            );
        }
    }

    #[test]
    fn a_ramp_runs_straight_from_the_start() {
        let mut ramp = Trajectory::step_to([3.0, 0.0]);
        ramp.waypoints[0].after_s = 4.0;
        assert_eq!(trajectory_at(&ramp, Vec2::x(), 1.0)[..2], [Vec2::new(1.5, 0.0), Vec2::new(0.5, 0.0)]);
        assert_eq!(trajectory_at(&ramp, Vec2::x(), 9.0), at_rest(Vec2::new(3.0, 0.0)));
    }

    #[test]
    fn a_chirp_has_the_closed_form_phase_and_ends_without_a_jump() {
        let chirp = Some(Chirp { end_frequency_hz: 2.03, duration_s: 10.0 });
        let value = |t_s| wave_at(Some(Wave { amplitude: [1.0, 0.0], frequency_hz: 0.1, chirp }), t_s)[0].x;
        assert!((value(4.0) - (TAU * (0.1 * 4.0 + 0.193 * 8.0)).sin()).abs() < 1e-12);
        assert!(
            (9_000..11_000)
                .map(|ms| f64::from(ms) / 1e3)
                .all(|t_s| (value(t_s + 1e-3) - value(t_s)).abs() < 0.013)
        );
        assert_eq!(value(10.5), 0.0);
    }
}
