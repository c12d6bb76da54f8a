//! The floater's yaw and its rate, from the camera alone.

use crate::signals::{Stamped, wrapped_rad};

/// The time in which an error of the estimate fades.
const FADING_S: f64 = 0.1;

/// A critically damped alpha-beta filter, which follows a steady spin without error.
#[derive(Debug, Default)]
pub struct YawFilter {
    yaw_rad: Option<Stamped<f64>>,
    rate_rad_s: f64,
}

impl YawFilter {
    /// `at_s` is the moment of the exposure.
    pub fn observe(&mut self, Stamped { at_s, value: seen_rad }: Stamped<f64>) {
        if !(seen_rad + at_s).is_finite() {
            return;
        }
        let last = *self.yaw_rad.get_or_insert(Stamped { at_s, value: wrapped_rad(seen_rad) });
        let elapsed_s = at_s - last.at_s;
        if elapsed_s > 0.0 {
            let kept = (-elapsed_s / FADING_S).exp();
            let expected_rad = last.value + self.rate_rad_s * elapsed_s;
            let error_rad = wrapped_rad(seen_rad - expected_rad);
            self.yaw_rad =
                Some(Stamped { at_s, value: wrapped_rad(expected_rad + (1.0 - kept * kept) * error_rad) });
            self.rate_rad_s += (1.0 - kept).powi(2) * error_rad / elapsed_s;
        }
    }

    /// The yaw, within ±π, and its rate.
    pub fn at(&self, clock_s: f64) -> Option<(f64, f64)> {
        self.yaw_rad
            .map(|last| (wrapped_rad(last.value + self.rate_rad_s * (clock_s - last.at_s)), self.rate_rad_s))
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
