//! What the controller believes about the bench, in the form that the laws use.

use crate::settings::Bench;
use crate::signals::{GRAVITY_M_S2, Vec2};

/// The least lag that is modelled. A table with no lag at all would have no lag state to feed back.
const MIN_LAG_S: f64 = 0.004;

/// The bench as the controller believes it, in SI units.
#[derive(Debug, Clone, Copy)]
pub struct Model {
    pub period_s: f64,
    pub lag_s: f64,
    pub max_tilt_rad: f64,
    pub max_rate_rad_s: f64,
    pub max_accel_m_s2: f64,
    pub reach_m: Vec2,
    pub mass_kg: f64,
    pub friction_m_s2: f64,
    pub tethered: bool,
    pub anchor_m: Vec2,
    pub axial_rigidity_n: f64,
    pub tether_search_m: f64,
    pub creep_speed_m_s: f64,
}

impl Model {
    pub fn of(bench: &Bench) -> Self {
        let max_tilt_rad = bench.table.max_tilt_deg.to_radians();
        Self {
            period_s: bench.period_s(),
            lag_s: bench.table.lag_s.max(MIN_LAG_S),
            max_tilt_rad,
            max_rate_rad_s: bench.table.max_rate_deg_s.to_radians(),
            max_accel_m_s2: GRAVITY_M_S2 * max_tilt_rad.sin(),
            reach_m: bench.reach_m(),
            mass_kg: bench.floater.mass_kg,
            friction_m_s2: bench.floater.friction * GRAVITY_M_S2,
            tethered: bench.tether.attached,
            anchor_m: bench.tether.anchor_m.into(),
            axial_rigidity_n: bench.tether.axial_rigidity_n(),
            tether_search_m: bench.control.tether_search_m,
            creep_speed_m_s: bench.control.creep_speed_m_s,
        }
    }

    pub fn stiffness_n_m(&self, length_m: f64) -> f64 {
        self.axial_rigidity_n / length_m
    }

    /// The natural frequency of the floater on a taut tether.
    pub fn ring_rad_s(&self, length_m: f64) -> f64 {
        (self.stiffness_n_m(length_m) / self.mass_kg).sqrt()
    }

    /// The command after which the table delivers `[acceleration, jerk, snap]`: the inverse of
    /// its lag, advanced by the half period for which a command is held on average.
    pub fn lead<T>(&self, [acceleration, jerk, snap]: [T; 3]) -> T
    where
        T: std::ops::Add<Output = T> + std::ops::Mul<f64, Output = T>,
    {
        let hold_s = self.period_s / 2.0;
        acceleration + jerk * (self.lag_s + hold_s) + snap * (self.lag_s * (self.lag_s / 4.0 + hold_s))
    }

    /// The distance and the direction from the anchor to a position.
    pub fn chord(&self, position_m: Vec2) -> (f64, Vec2) {
        let chord_m = position_m - self.anchor_m;
        (chord_m.norm(), chord_m.try_normalize(1e-9).unwrap_or(Vec2::x()))
    }
}
