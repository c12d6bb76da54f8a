//! A first guess at the tether and the mass, from statics alone.
//!
//! A fit whose tether is a few millimetres too long predicts no tension at all, and so has no gradient to
//! follow. A regression does not have that problem.

use super::spans::RunSpan;
use crate::controller::estimation::contact_n;
use crate::plants::twin::reduced::{Parameter, Physics};
use crate::signals::{Tilt, Vec2};

const FEWEST_SAMPLES: usize = 30;
/// The slope is used only if it is this many standard errors from zero.
const SIGNIFICANT: f64 = 5.0;

/// A sample with a taut tether.
struct TautSample {
    tension_n: f64,
    stretch_m: f64,
    /// The acceleration that the tilt gives the floater, away from the anchor.
    outward_m_s2: f64,
}

pub fn first_guess(described: &Physics, spans: &[RunSpan]) -> Physics {
    let samples: Vec<_> = spans.iter().flat_map(|span| taut_samples(described, span)).collect();
    let mut physics = *described;
    if samples.len() < FEWEST_SAMPLES {
        return physics;
    }
    let count = samples.len() as f64;
    let mean = |term: &dyn Fn(&TautSample) -> f64| samples.iter().map(term).sum::<f64>() / count;
    let (tension_n, stretch_m) = (mean(&|sample| sample.tension_n), mean(&|sample| sample.stretch_m));
    // The stretch is regressed on the tension, since it is by far the noisier of the two.
    let spread_n2 = mean(&|sample| (sample.tension_n - tension_n).powi(2));
    let slope_m_n =
        mean(&|sample| (sample.tension_n - tension_n) * (sample.stretch_m - stretch_m)) / spread_n2;
    let scatter_m2 =
        mean(&|sample| (sample.stretch_m - stretch_m - slope_m_n * (sample.tension_n - tension_n)).powi(2));
    let is_clear = slope_m_n > SIGNIFICANT * (scatter_m2 / (spread_n2 * count)).sqrt();
    let stiffness_n_m = if is_clear { 1.0 / slope_m_n } else { Parameter::Stiffness.of(described) };
    physics.length_m = (physics.length_m + stretch_m - tension_n / stiffness_n_m).max(0.5 * physics.length_m);
    Parameter::Stiffness.set(&mut physics, stiffness_n_m);

    // While the floater hangs on the tether, the mean tension equals its weight along the slope. Bounces
    // invalidate that, which the range check catches.
    let mass_kg = tension_n / mean(&|sample| sample.outward_m_s2);
    if (0.3..3.0).contains(&(mass_kg / described.mass_kg)) {
        physics.mass_kg = mass_kg;
    }
    physics
}

fn taut_samples(described: &Physics, RunSpan { history, span_s }: &RunSpan) -> Vec<TautSample> {
    let loads = history.loads(*span_s);
    let samples = history.poses(*span_s).iter().filter_map(|pose| {
        let seen_s = pose.at_s - described.camera_delay_s;
        let next = loads.partition_point(|load| load.at_s - described.load_delay_s < seen_s);
        let tension_n = (loads.get(next.checked_sub(1)?)?.value + loads.get(next)?.value) / 2.0;
        let (stretch_m, outward) =
            described.stretch_m(pose.value.into(), history.input(seen_s, 0.0).paid_out_m);
        let legs_rad = Vec2::from(history.input(seen_s - described.lag_s, 0.0).legs_rad);
        let tilt =
            Tilt::from_vector_rad(legs_rad + Tilt::from_degrees(described.level_offset_deg).as_vector_rad());
        let sample = TautSample {
            tension_n,
            stretch_m,
            outward_m_s2: tilt.acceleration_m_s2().dot(&Vec2::from(outward)),
        };
        // A slack tether's reading may be as high as the limit for arming.
        let least_n = (2.0 * contact_n(&history.believed)).max(history.believed.limits.slack_tension_n);
        (history.believed.tether.attached && tension_n > least_n).then_some(sample)
    });
    samples.collect()
}
