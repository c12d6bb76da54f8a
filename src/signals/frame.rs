//! The bench frame: origin at the table's centre, x away from the anchor, z up.

use std::f64::consts::{PI, TAU};

use nalgebra::Vector2;
use serde::{Deserialize, Serialize};

pub const GRAVITY_M_S2: f64 = 9.81;

/// A vector in the plane of the table.
pub type Vec2 = Vector2<f64>;

/// The table's tilt from true level: roll about x and pitch about y.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Tilt {
    pub roll_rad: f64,
    pub pitch_rad: f64,
}

impl Tilt {
    pub const LEVEL: Self = Self { roll_rad: 0.0, pitch_rad: 0.0 };

    pub fn from_degrees([roll_deg, pitch_deg]: [f64; 2]) -> Self {
        Self { roll_rad: roll_deg.to_radians(), pitch_rad: pitch_deg.to_radians() }
    }

    /// The exact inverse of [`Self::acceleration_m_s2`], for accelerations below g.
    pub fn for_acceleration(acceleration_m_s2: Vec2) -> Self {
        let sin_pitch = acceleration_m_s2.x / GRAVITY_M_S2;
        let sin_roll = -acceleration_m_s2.y / (GRAVITY_M_S2 * (1.0 - sin_pitch * sin_pitch).sqrt());
        Self { roll_rad: libm::asin(sin_roll), pitch_rad: libm::asin(sin_pitch) }
    }

    /// The acceleration that gravity gives a floater on a table with this tilt.
    pub fn acceleration_m_s2(self) -> Vec2 {
        let ((sin_roll, _), (sin_pitch, cos_pitch)) =
            (libm::sincos(self.roll_rad), libm::sincos(self.pitch_rad));
        GRAVITY_M_S2 * Vec2::new(sin_pitch, -sin_roll * cos_pitch)
    }

    /// The norm of (roll, pitch), which `table.max_tilt_deg` bounds.
    pub fn magnitude_rad(self) -> f64 {
        self.as_vector_rad().norm()
    }

    pub fn is_finite(self) -> bool {
        self.roll_rad.is_finite() && self.pitch_rad.is_finite()
    }

    pub fn as_vector_rad(self) -> Vec2 {
        Vec2::new(self.roll_rad, self.pitch_rad)
    }

    pub fn from_vector_rad(vector_rad: Vec2) -> Self {
        Self { roll_rad: vector_rad.x, pitch_rad: vector_rad.y }
    }
}

/// The backlash model: the new output position, given the previous output `held`, the input position
/// `driven`, and a dead band of ±`half_play`.
pub fn behind_play(held: f64, driven: f64, half_play: f64) -> f64 {
    held.max(driven - half_play).min(driven + half_play)
}

/// The position of the floater's centre, and its yaw.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub x_m: f64,
    pub y_m: f64,
    pub yaw_rad: f64,
}

impl Pose {
    pub fn position_m(self) -> Vec2 {
        Vec2::new(self.x_m, self.y_m)
    }
}

/// The angle wrapped to between −π and π.
pub fn wrapped_rad(angle_rad: f64) -> f64 {
    if angle_rad.abs() < PI { angle_rad } else { (angle_rad + PI).rem_euclid(TAU) - PI }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn two_degrees_accelerate_at_0_342_m_s2() {
        let pitched = Tilt::from_degrees([0.0, 2.0]).acceleration_m_s2();
        let rolled = Tilt::from_degrees([2.0, 0.0]).acceleration_m_s2();
        assert!((pitched - Vec2::new(0.342_364, 0.0)).norm() < 1e-6);
        assert!((rolled - Vec2::new(0.0, -0.342_364)).norm() < 1e-6);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn the_mapping_inverts_exactly(x in -5.0..5.0, y in -5.0..5.0) {
            let wanted = Vec2::new(x, y);
            prop_assert!((Tilt::for_acceleration(wanted).acceleration_m_s2() - wanted).norm() < 1e-12);
        }
    }
}
