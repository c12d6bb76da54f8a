//! Damping a floater that bounces on its tether.
//!
//! The table answers late, so a push against the present velocity would pump a short bounce. The bounces are timed,
//! and the velocity is advanced by the phase that the table loses at their frequency.

use std::f64::consts::{FRAC_PI_2, TAU};

use super::context::LawContext;

/// The damping, times the table's lag, and the most that the camera's noise allows.
const DAMPING_LAGS: f64 = 0.5;
const MAX_DAMPING_PER_S: f64 = 2.0;
/// About how long the sensors take to show a rebound.
const SEEN_AFTER_S: f64 = 0.03;
/// The floater has left the tether below this share of the pull, and is back above all of it.
const LEFT_SHARE: f64 = 0.5;

/// The timing of the latest bounces.
#[derive(Debug, Default)]
pub struct Bounces {
    /// How long the floater has been off the tether, while it is.
    off_s: Option<f64>,
    /// The same for the last bounce, less the time that it has been back.
    last_off_s: f64,
}

impl Bounces {
    /// `pull_n` is the tension that the table's pull gives a floater at rest.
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
        // The phase of a bounce that is quick beside the delay is too uncertain, so the tether must damp it alone.
        let trust = delay_rad.min(FRAC_PI_2).cos();
        -damping_per_s * trust * (cos * outward_m_s + sin * outward_m_s2 / bounce_rad_s)
    }
}
