//! A tracking filter for the yaw that the camera measures.

use crate::signals::{Stamped, wrapped_rad};

/// The time constant of the estimation error, when the filter feeds no yaw loop.
const FADING_S: f64 = 0.1;
/// The ratio of the filter's poles to the yaw loop's. The yaw and its rate are tracked this many times faster
/// than the loop, and a constant torque this many times slower. The loop then tolerates an inertia that is
/// off by a factor of two.
const LOOP_RATIO: f64 = 3.0;
/// With a yaw loop, a yaw this far from the prediction is dropped as an outlier, unless that happens
/// `OUTLIERS_IN_A_ROW` times in a row.
const OUTLIER_RAD: f64 = 0.35;
const OUTLIERS_IN_A_ROW: u32 = 3;

/// A critically damped alpha-beta filter, which follows a steady spin without error.
#[derive(Debug, Default)]
pub struct YawFilter {
    yaw_rad: Option<Stamped<f64>>,
    rate_rad_s: f64,
    accel_rad_s2: f64,
    /// The natural frequency of the yaw loop that it feeds, if any. With one, it also estimates a constant
    /// torque.
    loop_rad_s: Option<f64>,
    outliers: u32,
}

impl YawFilter {
    /// The filter for a yaw loop of this natural frequency.
    pub fn driven(loop_rad_s: f64) -> Self {
        Self { loop_rad_s: Some(loop_rad_s), ..Self::default() }
    }

    /// Starts again from the next yaw, with this rate.
    pub fn restart(&mut self, rate_rad_s: f64) {
        *self = Self { rate_rad_s, loop_rad_s: self.loop_rad_s, ..Self::default() };
    }

    /// Takes a measured yaw, stamped with the time of its exposure.
    pub fn observe(&mut self, Stamped { at_s, value: seen_rad }: Stamped<f64>) {
        if !(seen_rad + at_s).is_finite() {
            return;
        }
        let last = *self.yaw_rad.get_or_insert(Stamped { at_s, value: wrapped_rad(seen_rad) });
        let elapsed_s = at_s - last.at_s;
        if elapsed_s <= 0.0 {
            return;
        }
        let expected_rad = last.value + self.turn_rad(elapsed_s);
        let error_rad = wrapped_rad(seen_rad - expected_rad);
        let [on_yaw, on_rate, on_accel] = match self.loop_rad_s {
            None => {
                let kept = libm::exp(-elapsed_s / FADING_S);
                [1.0 - kept * kept, (1.0 - kept).powi(2), 0.0]
            }
            Some(loop_rad_s) => {
                self.outliers =
                    if error_rad.abs() > OUTLIER_RAD { self.outliers.saturating_add(1) } else { 0 };
                if (1..OUTLIERS_IN_A_ROW).contains(&self.outliers) {
                    return;
                }
                let [fast, slow] =
                    [LOOP_RATIO, 1.0 / LOOP_RATIO].map(|ratio| (-elapsed_s * ratio * loop_rad_s).exp());
                let (on_yaw, on_accel) = (1.0 - fast * fast * slow, (1.0 - fast).powi(2) * (1.0 - slow));
                [on_yaw, 3.0 - 2.0 * fast - slow - on_yaw - on_accel / 2.0, on_accel]
            }
        };
        self.yaw_rad = Some(Stamped { at_s, value: wrapped_rad(expected_rad + on_yaw * error_rad) });
        self.rate_rad_s += self.accel_rad_s2 * elapsed_s + on_rate * error_rad / elapsed_s;
        self.accel_rad_s2 += on_accel * error_rad / elapsed_s / elapsed_s;
    }

    /// The yaw, within ±π, and its rate.
    pub fn at(&self, clock_s: f64) -> Option<(f64, f64)> {
        let (last, ahead_s) = (self.yaw_rad?, self.age_s(clock_s));
        Some((
            wrapped_rad(last.value + self.turn_rad(ahead_s)),
            self.rate_rad_s + self.accel_rad_s2 * ahead_s,
        ))
    }

    pub fn accel_rad_s2(&self) -> f64 {
        self.accel_rad_s2
    }

    /// The time since the last exposure that was used.
    pub fn age_s(&self, clock_s: f64) -> f64 {
        self.yaw_rad.map_or(f64::INFINITY, |last| clock_s - last.at_s)
    }

    fn turn_rad(&self, time_s: f64) -> f64 {
        (self.rate_rad_s + self.accel_rad_s2 * time_s / 2.0) * time_s
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    #[test]
    fn a_steady_spin_is_followed_through_the_wrap() {
        let mut filter = YawFilter::default();
        for at_s in (0..300).map(|frame| f64::from(frame) / 60.0) {
            filter.observe(Stamped { at_s, value: wrapped_rad(2.0 * at_s) });
        }
        let (yaw_rad, rate_rad_s) = filter.at(5.0).unwrap();
        assert!((yaw_rad - (10.0 - 2.0 * TAU)).abs() < 1e-9 && (rate_rad_s - 2.0).abs() < 1e-9);
    }
}
