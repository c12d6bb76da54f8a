//! The table top, from the legs' motors to the direction of gravity.

use nalgebra::Matrix2;

use super::space::Vec3;
use crate::settings::BuiltBench;
use crate::signals::{GRAVITY_M_S2, Tilt, Vec2, behind_play};

/// A table this close to its legs has arrived. Closing in for ever would end in slow subnormals.
const ARRIVED_RAD: f64 = 1e-15;

/// Angles are (roll, pitch).
#[derive(Debug, Clone)]
pub struct Table {
    level_offset_rad: Vec2,
    half_backlash_rad: f64,
    gain: Matrix2<f64>,
    /// 2 / lag, and its decay over a step. Both are zero without lag.
    frequency_rad_s: f64,
    decay: f64,
    step_s: f64,
    /// The legs behind the lag, and their rate.
    lagged_rad: Vec2,
    rate_rad_s: Vec2,
    /// The same behind their backlash.
    held_rad: Vec2,
    /// The same behind the gain, which is the top's tilt.
    tilt_rad: Vec2,
    /// The lab's axes, in the table's frame.
    lab_axes: [Vec3; 3],
}

impl Table {
    pub fn new(built: &BuiltBench, tilt: Tilt, rate_rad_s: Vec2, play_rad: Vec2) -> Self {
        let (lag_s, step_s) = (built.table.lag_s, built.twin.step_s);
        let decay = (-2.0 * step_s / lag_s).exp();
        let tilt_rad = tilt.as_vector_rad();
        let held_rad = built.table.inverse_gain() * tilt_rad;
        Self {
            level_offset_rad: Tilt::from_degrees(built.table.level_offset_deg).as_vector_rad(),
            half_backlash_rad: built.table.backlash_deg.to_radians() / 2.0,
            gain: built.table.gain_matrix(),
            frequency_rad_s: if decay > 0.0 { 2.0 / lag_s } else { 0.0 },
            decay,
            step_s,
            lagged_rad: held_rad + play_rad,
            held_rad,
            tilt_rad,
            rate_rad_s,
            lab_axes: lab_axes(tilt_rad),
        }
    }

    pub fn step(&mut self, legs: Tilt) {
        let before_rad = self.held_rad;
        for (axis, leg_rad) in [legs.roll_rad, legs.pitch_rad].into_iter().enumerate() {
            let driven_rad = leg_rad + self.level_offset_rad[axis];
            // The exact step of a critically damped lag.
            let (error_rad, rate_rad_s) = (self.lagged_rad[axis] - driven_rad, self.rate_rad_s[axis]);
            let moving = error_rad.abs().max(rate_rad_s.abs()) > ARRIVED_RAD;
            let decay = if moving { self.decay } else { 0.0 };
            let drift_rad = (rate_rad_s + self.frequency_rad_s * error_rad) * self.step_s;
            self.lagged_rad[axis] = driven_rad + (error_rad + drift_rad) * decay;
            self.held_rad[axis] =
                behind_play(self.held_rad[axis], self.lagged_rad[axis], self.half_backlash_rad);
            self.rate_rad_s[axis] = (rate_rad_s - self.frequency_rad_s * drift_rad) * decay;
        }
        if self.held_rad != before_rad {
            self.tilt_rad = self.gain * self.held_rad;
            self.lab_axes = lab_axes(self.tilt_rad);
        }
    }

    pub fn tilt(&self) -> Tilt {
        Tilt::from_vector_rad(self.tilt_rad)
    }

    pub fn rate_rad_s(&self) -> Vec2 {
        self.rate_rad_s
    }

    pub fn play_rad(&self) -> Vec2 {
        self.lagged_rad - self.held_rad
    }

    /// In the table's frame.
    pub fn gravity_m_s2(&self) -> Vec3 {
        self.lab_axes[2] * -GRAVITY_M_S2
    }

    /// Where a point that is fixed in the lab appears, from a table that turns about a joint below its top.
    pub fn sees(&self, point_m: Vec3, pivot_depth_m: f64) -> Vec3 {
        let [x, y, z] = self.lab_axes;
        x * point_m.x + y * point_m.y + z * (point_m.z + pivot_depth_m) - Vec3::new(0.0, 0.0, pivot_depth_m)
    }
}

fn lab_axes(tilt_rad: Vec2) -> [Vec3; 3] {
    let (sin_roll, sin_pitch) = (libm::sin(tilt_rad.x), libm::sin(tilt_rad.y));
    // No tilt comes near a right angle, and a root is quicker than a cosine.
    let [cos_roll, cos_pitch] = [sin_roll, sin_pitch].map(|sin| (1.0 - sin * sin).sqrt());
    [
        Vec3::new(cos_pitch, sin_roll * sin_pitch, cos_roll * sin_pitch),
        Vec3::new(0.0, cos_roll, -sin_roll),
        Vec3::new(-sin_pitch, sin_roll * cos_pitch, cos_roll * cos_pitch),
    ]
}
