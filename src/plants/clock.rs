//! The monotonic clock that a process uses for all its timestamps.

use std::time::Duration;

use rustix::io::Errno;
use rustix::thread::clock_nanosleep_absolute;
use rustix::time::{ClockId, Timespec, clock_gettime};

/// Monotonic seconds since an origin. Every `clock_s` and `at_s` in real time is on one such
/// clock, so a step in the wall clock or in a device's clock has no effect.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    origin: Timespec,
    #[cfg(test)]
    is_simulated: bool,
}

#[cfg(test)]
thread_local!(static SIMULATED_S: std::cell::Cell<f64> = const { std::cell::Cell::new(0.0) });

impl Clock {
    pub fn start() -> Self {
        Self {
            origin: clock_gettime(ClockId::Monotonic),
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
        let now = clock_gettime(ClockId::Monotonic);
        (now.tv_sec - self.origin.tv_sec) as f64 + (now.tv_nsec - self.origin.tv_nsec) as f64 / 1e9
    }

    /// Sleeps until this clock reads `until_s`.
    pub fn sleep_until(&self, until_s: f64) {
        let since_origin = Duration::try_from_secs_f64(until_s).ok().and_then(|time| time.try_into().ok());
        if let Some(alarm) = since_origin.and_then(|time| self.origin.checked_add(time)) {
            while clock_nanosleep_absolute(ClockId::Monotonic, &alarm) == Err(Errno::INTR) {}
        }
    }
}
