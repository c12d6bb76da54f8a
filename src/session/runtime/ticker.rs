//! Absolute deadlines on the monotonic clock.

use std::time::Duration;

use rustix::io::Errno;
use rustix::thread::clock_nanosleep_absolute;
use rustix::time::{ClockId, Timespec, clock_gettime};

use crate::plants::Clock;

/// The loop's periodic timer. Slot `n` is due at `n / rate_hz` on the clock, so lateness never accumulates.
pub struct Ticker {
    clock: Clock,
    /// The kernel's monotonic time at the clock's zero.
    origin: Duration,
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
        let find_origin = |_| {
            let elapsed = Duration::from_secs_f64(clock.now_s());
            Duration::try_from(clock_gettime(ClockId::Monotonic)).unwrap_or_default().saturating_sub(elapsed)
        };
        // Being preempted between the two readings can only make the origin seem later.
        let origin = (0..5).map(find_origin).min().unwrap_or_default();
        Self { clock, origin, rate_hz, spin_s, next_slot: (clock.now_s() * rate_hz) as i64 + 1 }
    }

    pub fn wait(&mut self) -> Wakeup {
        let deadline_s = self.next_slot as f64 / self.rate_hz;
        let alarm = self.origin + Duration::from_secs_f64((deadline_s - self.spin_s).max(0.0));
        if let Ok(alarm) = Timespec::try_from(alarm) {
            while clock_nanosleep_absolute(ClockId::Monotonic, &alarm) == Err(Errno::INTR) {}
        }
        let mut woke_s = self.clock.now_s();
        while woke_s < deadline_s {
            std::hint::spin_loop();
            woke_s = self.clock.now_s();
        }
        let slot = self.next_slot.max((woke_s * self.rate_hz) as i64);
        self.next_slot = slot + 1;
        Wakeup { slot, woke_s, lateness_s: woke_s - deadline_s }
    }
}
