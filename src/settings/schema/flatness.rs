//! The flatness error of the table top.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signals::{GRAVITY_M_S2, Vec2};

/// The table top's height above its tangent plane at the centre, as a polynomial in u = x ÷ `radius_m` and v
/// = y ÷ `radius_m`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Flatness {
    /// The radius by which x and y are normalised.
    #[schemars(range(min = 0.01, max = 20))]
    pub radius_m: f64,
    /// The coefficient of u² + v². It is positive for a dish and negative for a dome.
    #[schemars(range(min = -0.01, max = 0.01))]
    pub dish_m: f64,
    /// The coefficients of u² − v² and 2uv.
    #[schemars(inner(range(min = -0.01, max = 0.01)))]
    pub saddle_m: [f64; 2],
    /// The coefficients of u³, u²v, uv² and v³.
    #[schemars(inner(range(min = -0.01, max = 0.01)))]
    pub cubic_m: [f64; 4],
}

impl Default for Flatness {
    fn default() -> Self {
        Self { radius_m: 0.3, dish_m: 0.0, saddle_m: [0.0; 2], cubic_m: [0.0; 4] }
    }
}

impl Flatness {
    pub fn is_flat(&self) -> bool {
        self.dish_m == 0.0 && self.saddle_m == [0.0; 2] && self.cubic_m == [0.0; 4]
    }

    pub fn height_m(&self, position_m: Vec2) -> f64 {
        let [u, v] = [position_m.x / self.radius_m, position_m.y / self.radius_m];
        let ([straight, diagonal], [uuu, uuv, uvv, vvv]) = (self.saddle_m, self.cubic_m);
        u * u * (self.dish_m + straight + uuu * u + uuv * v)
            + v * v * (self.dish_m - straight + uvv * u + vvv * v)
            + 2.0 * diagonal * u * v
    }

    /// The acceleration that the local slope gives a floater.
    pub fn acceleration_m_s2(&self, [x_m, y_m]: [f64; 2]) -> [f64; 2] {
        let per_m = 1.0 / self.radius_m;
        let [u, v] = [x_m * per_m, y_m * per_m];
        let ([straight, diagonal], [uuu, uuv, uvv, vvv]) = (self.saddle_m, self.cubic_m);
        let by_u = 2.0 * ((self.dish_m + straight) * u + diagonal * v + uuv * u * v)
            + 3.0 * uuu * u * u
            + uvv * v * v;
        let by_v = 2.0 * ((self.dish_m - straight) * v + diagonal * u + uvv * u * v)
            + 3.0 * vvv * v * v
            + uuv * u * u;
        [-GRAVITY_M_S2 * per_m * by_u, -GRAVITY_M_S2 * per_m * by_v]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_floater_is_pushed_down_the_gradient_of_the_height() {
        let top = Flatness {
            radius_m: 0.4,
            dish_m: 1e-4,
            saddle_m: [3e-5, -5e-5],
            cubic_m: [1e-5, 2e-5, -4e-5, 7e-5],
        };
        let at_m = Vec2::new(0.21, -0.13);
        for axis in 0..2 {
            let step_m = Vec2::ith(axis, 1e-5);
            let slope = (top.height_m(at_m + step_m) - top.height_m(at_m - step_m)) / 2e-5;
            assert!((top.acceleration_m_s2(at_m.into())[axis] + 9.81 * slope).abs() < 1e-9);
        }
    }
}
