//! Absolute deadlines on the monotonic clock.

use crate::plants::Clock;

/// The loop's periodic timer. Slot `n` is due at `n / rate_hz` on the clock, so lateness never accumulates.
pub struct Ticker {
    clock: Clock,
    rate_hz: f64,
    spin_s: f64,
    next_slot: i64,
}

/// One wake-up of the cycle's thread.
pub struct Wakeup {
    /// The latest slot that is due. Earlier ones that were slept through are skipped.
    pub slot: i64,
    pub woke_s: f64,
    /// The time past the deadline that was waited for, even if that deadline's slot was skipped.
    pub lateness_s: f64,
}

impl Ticker {
    pub fn start(clock: Clock, rate_hz: f64, spin_s: f64) -> Self {
        Self { clock, rate_hz, spin_s, next_slot: (clock.now_s() * rate_hz) as i64 + 1 }
    }

    pub fn wait(&mut self) -> Wakeup {
        let deadline_s = self.next_slot as f64 / self.rate_hz;
        self.clock.sleep_until(deadline_s - self.spin_s);
        let mut woke_s = self.clock.now_s();
        // This follows the reading of the clock, so that it counts as compute time and not as lateness. With
        // `spin_s`, it takes its time from the busy-wait instead.
        #[cfg(has_cycle_section)]
        super::cycle_code::prefetch();
        while woke_s < deadline_s {
            std::hint::spin_loop();
            woke_s = self.clock.now_s();
        }
        let slot = self.next_slot.max((woke_s * self.rate_hz) as i64);
        self.next_slot = slot + 1;
        Wakeup { slot, woke_s, lateness_s: woke_s - deadline_s }
    }
}
