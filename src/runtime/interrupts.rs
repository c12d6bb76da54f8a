//! What other threads can tell a running loop.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Clones share their flags.
#[derive(Debug, Clone, Default)]
pub struct Interrupts(Arc<Flags>);

#[derive(Debug, Default)]
struct Flags {
    stop: AtomicBool,
    panic: AtomicBool,
}

impl Interrupts {
    /// Ends every loop that watches these flags, now or later, with a safe stop.
    pub fn request_stop(&self) {
        self.0.stop.store(true, Relaxed);
    }

    pub fn stop_requested(&self) -> bool {
        self.0.stop.load(Relaxed)
    }

    /// Makes the next cycle raise [`crate::signals::Fault::InternalError`].
    pub fn report_panic(&self) {
        self.0.panic.store(true, Relaxed);
    }

    pub(super) fn take_panic(&self) -> bool {
        self.0.panic.load(Relaxed) && self.0.panic.swap(false, Relaxed)
    }
}
