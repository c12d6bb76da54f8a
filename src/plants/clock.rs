//! The monotonic clock that a process uses for all its timestamps.

use std::time::Instant;

/// Monotonic seconds since an origin. Every `clock_s` and `at_s` in real time is on one such
/// clock, so a step in the wall clock or in a device's clock has no effect.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    origin: Instant,
    #[cfg(test)]
    is_simulated: bool,
}

#[cfg(test)]
thread_local!(static SIMULATED_S: std::cell::Cell<f64> = const { std::cell::Cell::new(0.0) });

impl Clock {
    pub fn start() -> Self {
        Self {
            origin: Instant::now(),
            #[cfg(test)]
            is_simulated: false,
        }
    }

    /// This thread's simulated time, from 0. Only [`Self::advance`] moves it.
    #[cfg(test)]
    pub fn simulated() -> Self {
        SIMULATED_S.set(0.0);
        Self { is_simulated: true, ..Self::start() }
    }

    #[cfg(test)]
    pub fn advance(&self, duration_s: f64) {
        SIMULATED_S.set(SIMULATED_S.get() + duration_s);
    }

    pub fn now_s(&self) -> f64 {
        #[cfg(test)]
        if self.is_simulated {
            return SIMULATED_S.get();
        }
        self.origin.elapsed().as_secs_f64()
    }
}
