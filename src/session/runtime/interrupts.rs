//! The stop requests and panic reports that any thread can send to a running loop without blocking.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};

/// The number of stops so far. A command carries the count from when it was sent, and any later stop cancels
/// it. Unlike a flag, a count cannot be consumed by the wrong reader.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct StopCount {
    /// The number of all stops, including emergency stops.
    pub all: u32,
    pub emergency: u32,
}

impl StopCount {
    pub fn after_stop(self) -> Self {
        Self { all: self.all.wrapping_add(1), ..self }
    }

    pub fn after_emergency_stop(self) -> Self {
        Self { emergency: self.emergency.wrapping_add(1), ..self.after_stop() }
    }
}

/// A handle to the stop counts and flags. Clones share their state.
#[derive(Debug, Clone, Default)]
pub struct Interrupts(Arc<Flags>);

#[derive(Debug, Default)]
struct Flags {
    /// Both counts in one word, so that they change together.
    stops: AtomicU64,
    is_exiting: AtomicBool,
    panic: AtomicBool,
}

impl Interrupts {
    /// Asks the process to exit: every loop makes a safe stop, and nothing arms again.
    pub fn request_stop(&self) {
        self.0.is_exiting.store(true, SeqCst);
    }

    pub fn stop_requested(&self) -> bool {
        self.0.is_exiting.load(SeqCst)
    }

    /// Sets the counts. If they have risen, the next cycle begins a safe stop, or an emergency stop if that
    /// count has risen.
    pub fn set_stops(&self, stops: StopCount) {
        self.0.stops.store(u64::from(stops.emergency) << 32 | u64::from(stops.all), SeqCst);
    }

    pub fn stops(&self) -> StopCount {
        let word = self.0.stops.load(SeqCst);
        StopCount { all: word as u32, emergency: (word >> 32) as u32 }
    }

    /// Whether a stop has come since the count was `seen`.
    pub fn has_stopped_since(&self, seen: StopCount) -> bool {
        self.stops() != seen || self.stop_requested()
    }

    /// Makes the next cycle raise [`crate::signals::Fault::InternalError`].
    pub fn report_panic(&self) {
        self.0.panic.store(true, SeqCst);
    }

    pub(super) fn take_panic(&self) -> bool {
        self.0.panic.load(SeqCst) && self.0.panic.swap(false, SeqCst)
    }
}
