//! Whether a device is still sending, and at what rate.

use crate::signals::Health;

/// Before arming, a device must have sent this many messages, and for `WARM_UP_S` without a gap, so that the
/// estimator has converged.
const WARM_UP_MESSAGES: u32 = 3;
const WARM_UP_S: f64 = 0.3;

/// The age and the rate of one device's messages.
#[derive(Debug, Clone, Copy)]
pub struct Liveness {
    max_age_s: f64,
    last_s: Option<f64>,
    steady_since_s: f64,
    messages: u32,
    mean_gap_s: f64,
}

impl Liveness {
    pub fn new(max_age_s: f64) -> Self {
        Self { max_age_s, last_s: None, steady_since_s: 0.0, messages: 0, mean_gap_s: 0.0 }
    }

    pub fn record(&mut self, at_s: f64) {
        match self.last_s.replace(at_s).map(|last_s| at_s - last_s).filter(|gap_s| *gap_s <= self.max_age_s) {
            Some(gap_s) => {
                self.mean_gap_s += (gap_s - self.mean_gap_s) / f64::from(self.messages.min(50));
                self.messages = self.messages.saturating_add(1);
            }
            None => (self.steady_since_s, self.messages) = (at_s, 1),
        }
    }

    /// The time since the last message, if that exceeds the limit. It is infinite if no message ever came.
    pub fn overdue_s(&self, clock_s: f64) -> Option<f64> {
        Some(self.last_s.map_or(f64::INFINITY, |last_s| clock_s - last_s))
            .filter(|age_s| *age_s > self.max_age_s)
    }

    pub fn is_newer_than(&self, since_s: f64) -> bool {
        self.last_s.is_some_and(|last_s| last_s > since_s)
    }

    pub fn is_warm(&self, clock_s: f64) -> bool {
        self.overdue_s(clock_s).is_none()
            && self.messages >= WARM_UP_MESSAGES
            && clock_s - self.steady_since_s >= WARM_UP_S
    }

    pub fn health(&self, clock_s: f64, troubled: bool) -> Health {
        let talking = self.overdue_s(clock_s).is_none();
        Health {
            ok: talking && !troubled,
            age_s: self.last_s.map(|last_s| (clock_s - last_s).max(0.0)),
            rate_hz: if talking && self.mean_gap_s > 0.0 { 1.0 / self.mean_gap_s } else { 0.0 },
        }
    }
}
