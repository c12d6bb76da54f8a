//! The controller's model of the bench, in the form that the laws use.

use super::defects::{Defects, usable_tilt};
use crate::settings::Bench;
use crate::signals::{GRAVITY_M_S2, Vec2};

/// The least lag that is modelled. A table with no lag at all would have no lag state to feed back.
const MIN_LAG_S: f64 = 0.004;
/// The range of designed creep speeds. A slower one would be lost in the position loop's own jitter.
const CREEP_M_S: [f64; 2] = [0.0005, 0.003];
/// The allowed peak of a first contact: this fraction of the target tension, or `GENTLE_CONTACT_N` if that is
/// more.
const CONTACT_SHARE: f64 = 0.6;
const GENTLE_CONTACT_N: f64 = 0.04;
/// Below this speed, the direction of an estimated velocity is mostly noise.
pub const STILL_M_S: f64 = 1e-3;

/// The controller's model of the bench, in SI units.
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
    pub defects: Defects,
    pub tethered: bool,
    pub anchor_m: Vec2,
    pub axial_rigidity_n: f64,
    pub tether_search_m: f64,
    /// The tether's damping divided by its stiffness. It is a material property, independent of length.
    pub relaxation_s: f64,
    pub tether_weight_n_m: f64,
    chosen_creep_m_s: Option<f64>,
}

impl Model {
    pub fn of(bench: &Bench) -> Self {
        let (max_tilt_rad, rate_share) = usable_tilt(bench);
        Self {
            period_s: bench.period_s(),
            lag_s: bench.table.lag_s.max(MIN_LAG_S),
            max_tilt_rad,
            max_rate_rad_s: bench.table.max_rate_deg_s.to_radians() * rate_share,
            max_accel_m_s2: GRAVITY_M_S2 * max_tilt_rad.sin(),
            reach_m: bench.reach_m(),
            mass_kg: bench.floater.mass_kg,
            friction_m_s2: bench.floater.friction * GRAVITY_M_S2,
            defects: Defects::of(bench),
            tethered: bench.tether.attached,
            anchor_m: bench.tether.anchor_m.into(),
            axial_rigidity_n: bench.tether.axial_rigidity_n(),
            tether_search_m: bench.control.tether_search_m,
            relaxation_s: 2.0
                * bench.tether.damping_ratio
                * (bench.floater.mass_kg * bench.tether.length_m / bench.tether.axial_rigidity_n()).sqrt(),
            tether_weight_n_m: bench.tether.line_density_kg_m() * GRAVITY_M_S2,
            chosen_creep_m_s: bench.control.creep_speed_m_s,
        }
    }

    pub fn stiffness_n_m(&self, length_m: f64) -> f64 {
        self.axial_rigidity_n / length_m
    }

    /// The natural frequency of the floater on a taut tether.
    pub fn ring_rad_s(&self, length_m: f64) -> f64 {
        (self.stiffness_n_m(length_m) / self.mass_kg).sqrt()
    }

    /// The tension of a tether that hangs clear of the table, and is `slack_m` longer than its span.
    pub fn hanging_n(&self, span_m: f64, slack_m: f64) -> f64 {
        self.tether_weight_n_m * (span_m.powi(3) / (24.0 * slack_m)).sqrt()
    }

    /// The tension above which the tether's sag takes up a negligible part of its length.
    pub fn straight_n(&self, length_m: f64) -> f64 {
        const HIDDEN_SLACK_M: f64 = 1.7e-4;
        self.hanging_n(length_m, HIDDEN_SLACK_M)
    }

    /// The length of a weightless tether with the same stiffness as this one, which sag softens at a low
    /// tension.
    pub fn equivalent_length_m(&self, length_m: f64, tension_n: f64) -> f64 {
        // The gains' margins cover a little sag, and a tether that sags very far lies on the table.
        const IGNORED_SHARE: f64 = 0.1;
        const MAX_SOFTENING: f64 = 25.0;
        let sag_m_n = self.tether_weight_n_m.powi(2) * (length_m / tension_n.max(1e-6)).powi(3) / 12.0;
        length_m * (1.0 + sag_m_n * self.stiffness_n_m(length_m) - IGNORED_SHARE).clamp(1.0, MAX_SOFTENING)
    }

    /// The speed at which to creep toward the tether's end. The tension of first contact peaks at that speed
    /// × √(km).
    pub fn creep_speed_m_s(&self, length_m: f64, tension_n: f64) -> f64 {
        let peak_n = (CONTACT_SHARE * tension_n).max(GENTLE_CONTACT_N);
        let designed_m_s = peak_n / (self.mass_kg * self.ring_rad_s(length_m));
        self.chosen_creep_m_s.unwrap_or(designed_m_s.clamp(CREEP_M_S[0], CREEP_M_S[1]))
    }

    pub fn fastest_creep_m_s(&self) -> f64 {
        self.chosen_creep_m_s.unwrap_or(CREEP_M_S[1])
    }

    /// The acceleration from the bearing's friction, which fades out at rest, and from air drag and the top's
    /// local slope.
    pub fn friction_at_m_s2(&self, position_m: Vec2, velocity_m_s: Vec2) -> Vec2 {
        -velocity_m_s * (self.friction_m_s2 / velocity_m_s.norm().max(STILL_M_S))
            + self.defects.acceleration_m_s2(position_m, velocity_m_s)
    }

    /// Applies the legs' rate limit over one step, in terms of acceleration. Returns the step's mean and
    /// final values.
    pub fn slew_m_s2(&self, from_m_s2: Vec2, to_m_s2: Vec2, step_s: f64) -> [Vec2; 2] {
        let most_m_s2 = (GRAVITY_M_S2 * self.max_rate_rad_s * step_s).max(f64::MIN_POSITIVE);
        let change_m_s2 = (to_m_s2 - from_m_s2).cap_magnitude(most_m_s2);
        let end_m_s2 = from_m_s2 + change_m_s2;
        [end_m_s2 - change_m_s2 * (change_m_s2.norm() / most_m_s2 / 2.0), end_m_s2]
    }

    /// The feed-forward command for which the table delivers `[acceleration, jerk, snap]`. It inverts the
    /// table's lag, and leads by half a period for the zero-order hold.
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
