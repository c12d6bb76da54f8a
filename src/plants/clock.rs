//! The one time base of a process.

use std::time::Instant;

/// Monotonic seconds since an origin. Every `clock_s` and `at_s` in real time is on one such
/// clock, so a step in the wall clock or in a device's clock has no effect.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    origin: Instant,
}

impl Clock {
    pub fn start() -> Self {
        Self { origin: Instant::now() }
    }

    pub fn now_s(&self) -> f64 {
        self.origin.elapsed().as_secs_f64()
    }
}
