//! The gain, phase and delay margins of a stable loop.

use std::f64::consts::{PI, TAU};

use nalgebra::Complex;
use schemars::JsonSchema;
use serde::Serialize;

const LOWEST_RAD_S: f64 = 1e-3;
/// The ratio of neighbouring frequencies, which is fine enough to resolve a lightly damped resonance.
const GRID_RATIO: f64 = 1.008;

/// A loop's stability margins. One that is absent is unlimited.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct Margins {
    /// The upper gain margin: how far the loop's gain may rise.
    pub gain_up_db: Option<f64>,
    /// The lower gain margin: how far the loop's gain may fall.
    pub gain_down_db: Option<f64>,
    /// The phase margin: the smallest lag or lead that makes the loop unstable.
    pub phase_deg: Option<f64>,
    /// The delay margin: how much more delay the loop tolerates.
    pub delay_s: Option<f64>,
}

impl Margins {
    /// The smallest margins over all crossovers of the open-loop response, since a resonance gives several.
    pub fn of(open_loop: impl Fn(Complex<f64>) -> Complex<f64>, highest_rad_s: f64) -> Self {
        let response = |rad_s: f64| open_loop(Complex::new(0.0, rad_s));
        let tighten =
            |margin: &mut Option<f64>, value: f64| *margin = Some(margin.map_or(value, |old| old.min(value)));
        let mut margins = Self::default();
        let (mut low_rad_s, mut low) = (LOWEST_RAD_S, response(LOWEST_RAD_S));
        while low_rad_s < highest_rad_s {
            let high_rad_s = low_rad_s * GRID_RATIO;
            let high = response(high_rad_s);
            let crossing_rad_s = |side: fn(Complex<f64>) -> bool| {
                (side(low) != side(high))
                    .then(|| bisect(|rad_s| side(response(rad_s)) == side(low), low_rad_s, high_rad_s))
            };
            if let Some(value) =
                crossing_rad_s(|value| value.im > 0.0).map(response).filter(|value| value.re < 0.0)
            {
                let headroom_db = -20.0 * value.norm().log10();
                tighten(
                    if headroom_db > 0.0 { &mut margins.gain_up_db } else { &mut margins.gain_down_db },
                    headroom_db.abs(),
                );
            }
            if let Some(rad_s) = crossing_rad_s(|value| value.norm_sqr() > 1.0) {
                let lag_rad = response(rad_s).arg() + PI;
                tighten(&mut margins.phase_deg, lag_rad.min(TAU - lag_rad).to_degrees());
                tighten(&mut margins.delay_s, lag_rad / rad_s);
            }
            (low_rad_s, low) = (high_rad_s, high);
        }
        margins
    }

    /// The smaller of each margin.
    pub fn worse(self, other: Self) -> Self {
        let least = |own: Option<f64>, other: Option<f64>| own.into_iter().chain(other).reduce(f64::min);
        Self {
            gain_up_db: least(self.gain_up_db, other.gain_up_db),
            gain_down_db: least(self.gain_down_db, other.gain_down_db),
            phase_deg: least(self.phase_deg, other.phase_deg),
            delay_s: least(self.delay_s, other.delay_s),
        }
    }
}

fn bisect(is_low: impl Fn(f64) -> bool, mut low: f64, mut high: f64) -> f64 {
    for _ in 0..24 {
        let middle = (low + high) / 2.0;
        *if is_low(middle) { &mut low } else { &mut high } = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delayed_integrator_has_its_textbook_margins() {
        let margins = Margins::of(|s| (-s * 0.1).exp() * 2.0 / s, 100.0);
        assert!((margins.gain_up_db.unwrap() - 20.0 * (PI / 0.4).log10()).abs() < 1e-6);
        assert!((margins.phase_deg.unwrap() - (90.0 - 0.2_f64.to_degrees())).abs() < 1e-6);
        assert!((margins.delay_s.unwrap() - (PI / 4.0 - 0.1)).abs() < 1e-6);
        assert_eq!(margins.gain_down_db, None);
    }
}
