//! The cone that the floater's probe docks in.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Probe;
use crate::signals::Vec2;

/// A V of two walls that is fixed to the table, with a latch at its apex.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dock {
    /// Where the walls meet.
    #[schemars(inner(range(min = -20, max = 20)))]
    pub apex_m: [f64; 2],
    /// The direction of approach, anticlockwise from +x.
    #[serde(default)]
    #[schemars(range(min = -360, max = 360))]
    pub heading_deg: f64,
    /// The angle between the axis and each wall. At 90 the dock is a flat wall.
    #[schemars(range(min = 5, max = 90))]
    pub half_angle_deg: f64,
    /// The distance from the axis to each edge of the mouth.
    #[schemars(range(min = 0.001, max = 5))]
    pub half_width_m: f64,
    /// The contact stiffness of the tip against a wall, and in the latch.
    #[serde(default = "Dock::default_stiffness_n_m")]
    #[schemars(range(min = 1, max = 1e9))]
    pub stiffness_n_m: f64,
    /// The damping ratio of the floater's whole mass on that stiffness.
    #[serde(default = "Dock::default_damping_ratio")]
    #[schemars(range(min = 0, max = 2))]
    pub damping_ratio: f64,
    /// The Coulomb friction coefficient between the tip and a wall.
    #[serde(default)]
    #[schemars(range(min = 0, max = 5))]
    pub friction: f64,
    /// The latch closes once the tip is this near to its seat. At 0 there is no latch.
    #[serde(default = "Dock::default_latch_distance_m")]
    #[schemars(range(min = 0, max = 0.1))]
    pub latch_distance_m: f64,
    /// The highest tip speed at which the latch catches.
    #[serde(default = "Dock::default_latch_speed_m_s")]
    #[schemars(range(min = 1e-4, max = 10))]
    pub latch_speed_m_s: f64,
}

impl Dock {
    fn default_stiffness_n_m() -> f64 {
        2000.0
    }

    fn default_damping_ratio() -> f64 {
        0.3
    }

    fn default_latch_distance_m() -> f64 {
        0.002
    }

    fn default_latch_speed_m_s() -> f64 {
        0.05
    }

    /// The unit vector in the direction of approach.
    pub fn axis(&self) -> Vec2 {
        let (sin, cos) = self.heading_deg.to_radians().sin_cos();
        Vec2::new(cos, sin)
    }

    /// Where the tip's centre is when it touches both walls.
    pub fn seat_m(&self, probe: &Probe) -> Vec2 {
        Vec2::from(self.apex_m) - self.axis() * probe.tip_radius_m / self.half_angle_deg.to_radians().sin()
    }

    /// The outer ends of the left wall and the right one, as seen on approach.
    pub fn mouth_m(&self) -> [Vec2; 2] {
        let axis = self.axis();
        let middle_m =
            Vec2::from(self.apex_m) - axis * self.half_width_m / self.half_angle_deg.to_radians().tan();
        [1.0, -1.0].map(|side| middle_m + Vec2::new(-axis.y, axis.x) * side * self.half_width_m)
    }

    /// The distance from a point to the nearer wall.
    pub fn distance_m(&self, point_m: Vec2) -> f64 {
        let apex_m = Vec2::from(self.apex_m);
        let [left_m, right_m] = self.mouth_m().map(|edge_m| {
            let (wall_m, offset_m) = (edge_m - apex_m, point_m - apex_m);
            (offset_m - wall_m * (offset_m.dot(&wall_m) / wall_m.norm_squared()).clamp(0.0, 1.0)).norm()
        });
        left_m.min(right_m)
    }
}
