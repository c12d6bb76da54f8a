//! Conversion between the table's tilt and its legs' extensions.

use nalgebra::Matrix2;

use super::keys::missing;
use crate::settings::{Bench, Leg, Problem};
use crate::signals::{Tilt, Vec2};

/// The smallest sine of the angle between the legs. Legs within about 6° of a line through the pivot cannot
/// separate roll from pitch.
const MIN_SINE_BETWEEN_LEGS: f64 = 0.1;

#[derive(Debug, Clone, PartialEq)]
pub struct Legs {
    /// The matrix from (tan roll, tan pitch) to the two extensions.
    lever_m: Matrix2<f64>,
    inverse_per_m: Matrix2<f64>,
    level_offset_rad: Vec2,
    max_tilt_rad: f64,
    max_rate_rad_s: f64,
    pub travel_m: [Option<[f64; 2]>; 2],
}

impl Legs {
    pub fn new(bench: &Bench) -> Result<Option<Self>, Problem> {
        let Some(drives) = &bench.drives else { return Ok(None) };
        let roll = lever_m("roll", drives.roll.as_ref(), Vec2::x())?;
        let pitch = lever_m("pitch", drives.pitch.as_ref(), Vec2::y())?;
        let lever_m = Matrix2::from_rows(&[roll.transpose(), pitch.transpose()]);
        let apart = lever_m.determinant().abs() > MIN_SINE_BETWEEN_LEGS * roll.norm() * pitch.norm();
        let inverse_per_m = lever_m.try_inverse().filter(|_| apart).ok_or_else(|| {
            let remedy = "measure where each leg lifts the table, from the pivot";
            Problem::new("drives.pitch.at_m", "the two legs are in line with the pivot", remedy)
        })?;
        let legs = Self {
            lever_m,
            inverse_per_m,
            level_offset_rad: Tilt::from_degrees(bench.table.level_offset_deg).as_vector_rad(),
            max_tilt_rad: bench.table.max_tilt_deg.to_radians(),
            max_rate_rad_s: bench.table.max_rate_deg_s.to_radians(),
            travel_m: [&drives.roll, &drives.pitch].map(|leg| leg.as_ref().and_then(|leg| leg.travel_m)),
        };
        for (index, name) in ["roll", "pitch"].into_iter().enumerate() {
            let [low_m, high_m] = legs.stroke_m(index);
            if let Some([min_m, max_m]) =
                legs.travel_m[index].filter(|[min, max]| *min > low_m || *max < high_m)
            {
                return Err(Problem::new(
                    format!("drives.{name}.travel_m"),
                    format!("it is [{min_m}, {max_m}], but full tilt takes [{low_m:.5}, {high_m:.5}]"),
                    "lower table.max_tilt_deg, or widen the travel",
                ));
            }
        }
        Ok(Some(legs))
    }

    pub fn tilt(&self, extensions_m: [f64; 2]) -> Tilt {
        let tangents = self.inverse_per_m * Vec2::from(extensions_m);
        Tilt::from_vector_rad(tangents.map(libm::atan) + self.level_offset_rad)
    }

    pub fn extensions_m(&self, tilt: Tilt) -> [f64; 2] {
        (self.lever_m * (tilt.as_vector_rad() - self.level_offset_rad).map(libm::tan)).into()
    }

    /// The extensions for a tilt, as the last safety check before sending. They are clamped to the tilt and
    /// travel limits, and a tilt that is not finite becomes level.
    pub fn safe_extensions_m(&self, tilt: Tilt) -> [f64; 2] {
        let wanted_rad = if tilt.magnitude_rad().is_finite() { tilt.as_vector_rad() } else { Vec2::zeros() };
        let mut extensions_m =
            self.extensions_m(Tilt::from_vector_rad(wanted_rad.cap_magnitude(self.max_tilt_rad)));
        for (extension_m, travel_m) in extensions_m.iter_mut().zip(self.travel_m) {
            if let Some([min_m, max_m]) = travel_m {
                *extension_m = extension_m.clamp(min_m, max_m);
            }
        }
        extensions_m
    }

    /// How fast a leg must go to keep up with the table's fastest change of tilt.
    pub fn speed_m_s(&self, leg: usize) -> f64 {
        self.arm_m(leg) * self.max_rate_rad_s
    }

    /// A leg's distance from the pivot.
    pub fn arm_m(&self, leg: usize) -> f64 {
        self.lever_m.row(leg).norm()
    }

    /// A leg's smallest and largest extension at full tilt.
    pub fn stroke_m(&self, leg: usize) -> [f64; 2] {
        let steepest_rad = self.lever_m.row(leg).transpose().normalize() * self.max_tilt_rad;
        [-steepest_rad, steepest_rad].map(|tilt_rad| self.extensions_m(Tilt::from_vector_rad(tilt_rad))[leg])
    }
}

fn lever_m(name: &str, leg: Option<&Leg>, own_axis: Vec2) -> Result<Vec2, Problem> {
    match leg.map_or((None, None), |leg| (leg.arm_m, leg.at_m)) {
        (Some(arm_m), None) => Ok(own_axis * arm_m),
        // Roll lifts +y, and pitch lowers +x.
        (None, Some([x_m, y_m])) => Ok(Vec2::new(y_m, -x_m)),
        (Some(_), Some(_)) => {
            Err(Problem::new(format!("drives.{name}.at_m"), "arm_m is set too", "keep one of them"))
        }
        (None, None) => Err(missing(
            format!("drives.{name}.arm_m"),
            "give the distance from the pivot to the leg, or at_m",
        )),
    }
}
