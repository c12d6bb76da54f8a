//! How fast a generated scenario may move the floater, with a margin for a bench that is not yet calibrated.

use std::f64::consts::TAU;

use crate::controller::estimation::Model;
use crate::settings::Bench;

/// The fraction of the maximum tilt that a move's acceleration may use. The lag compensation may use as much
/// again.
const TILT_SHARE: f64 = 0.25;
const SPEED_SHARE: f64 = 0.5;
const SHORTEST_MOVE_S: f64 = 3.0;

/// The duration of a rest-to-rest minimum-jerk move, rounded up to half a second.
pub fn gentle_move_s(bench: &Bench, distance_m: f64) -> f64 {
    let model = Model::of(bench);
    let (most_m_s2, most_m_s) = (TILT_SHARE * model.max_accel_m_s2, SPEED_SHARE * bench.limits.speed_m_s);
    // Over a distance d in a time T, the peaks are 1.875 d/T, 5.77 d/T², 60 d/T³ and 360 d/T⁴.
    let needs_s = [
        1.875 * distance_m / most_m_s,
        (5.77 * distance_m / most_m_s2).sqrt(),
        (60.0 * distance_m * model.lag_s / (2.0 * most_m_s2)).cbrt(),
        (90.0 * distance_m * model.lag_s.powi(2) / most_m_s2).powf(0.25),
    ];
    (2.0 * needs_s.into_iter().fold(SHORTEST_MOVE_S, f64::max)).ceil() / 2.0
}

/// The amplitude of a sine in position that uses the fraction `share` of the maximum tilt.
pub fn sine_amplitude_m(bench: &Bench, frequency_hz: f64, share: f64) -> f64 {
    let (model, rad_s) = (Model::of(bench), TAU * frequency_hz);
    share * model.max_accel_m_s2 / (rad_s.powi(2) * (1.0 + (rad_s * model.lag_s / 2.0).powi(2)))
}
