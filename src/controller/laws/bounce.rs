//! Active damping of a floater that bounces on its tether.
//!
//! The table lags, so a force against the present velocity would add energy to a fast bounce. The bounces are
//! therefore timed, and the velocity is advanced by the phase that the table loses at their frequency.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::context::LawContext;

/// The damping rate, in units of 1 ÷ the table's lag. The camera's noise limits it to `MAX_DAMPING_PER_S`.
const DAMPING_LAGS: f64 = 0.5;
const MAX_DAMPING_PER_S: f64 = 2.0;
/// About how long the sensors take to show a rebound.
const SEEN_AFTER_S: f64 = 0.03;
/// The fraction of the steady pull below which the tether counts as slack. It counts as taut again above the
/// full pull.
const LEFT_SHARE: f64 = 0.5;

/// The timing of the latest bounces.
#[derive(Debug, Default)]
pub struct Bounces {
    /// How long the tether has been slack, or `None` while it is taut.
    off_s: Option<f64>,
    /// How long it was slack in the last bounce, minus the time that it has been taut since.
    last_off_s: f64,
}

impl Bounces {
    /// Updates the timing. `pull_n` is the tension that the table's tilt gives a floater at rest.
    pub fn observe(&mut self, context: &LawContext, pull_n: f64) {
        let reading_n = context.estimate.tether.reading_n;
        match self.off_s {
            Some(off_s) if reading_n > pull_n => (self.off_s, self.last_off_s) = (None, off_s),
            Some(off_s) => self.off_s = Some(off_s + context.elapsed_s),
            None if reading_n < LEFT_SHARE * pull_n => self.off_s = Some(0.0),
            None => self.last_off_s = (self.last_off_s - context.elapsed_s).max(0.0),
        }
    }

    /// The acceleration along the tether that takes energy out of the bounce.
    pub fn damping_m_s2(&self, context: &LawContext, pull_n: f64) -> f64 {
        let LawContext { estimate, model, spool, .. } = context;
        let tether = &estimate.tether;
        let ring_s = TAU / model.ring_rad_s(model.equivalent_length_m(tether.length_m, pull_n));
        let off_s = self.off_s.unwrap_or(0.0).max(self.last_off_s);
        let bounce_rad_s = TAU / ring_s.max(off_s + ring_s / 2.0);
        let delay_rad = bounce_rad_s * (model.period_s / 2.0 + SEEN_AFTER_S);
        let (sin, cos) = (2.0 * (bounce_rad_s * model.lag_s / 2.0).atan() + delay_rad).sin_cos();
        let damping_per_s = (DAMPING_LAGS / (model.lag_s + model.period_s)).min(MAX_DAMPING_PER_S);
        let outward_m_s = estimate.velocity_m_s.dot(&tether.direction) - spool.speed_m_s;
        let outward_m_s2 = (pull_n - tether.reading_n) / model.mass_kg;
        // The phase of a bounce that is fast compared with the delay is too uncertain, so that is left to the
        // tether's own damping.
        let trust = delay_rad.min(FRAC_PI_2).cos();
        -damping_per_s * trust * (cos * outward_m_s + sin * outward_m_s2 / bounce_rad_s)
    }
}
