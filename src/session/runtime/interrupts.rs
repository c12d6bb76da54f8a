//! What other threads can tell a running loop.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

/// Clones share their flags.
#[derive(Debug, Clone, Default)]
pub struct Interrupts {
    flags: Arc<Flags>,
    /// Of a [`Self::branch`].
    own_stop: Option<Arc<AtomicBool>>,
}

#[derive(Debug, Default)]
struct Flags {
    stop: AtomicBool,
    panic: AtomicBool,
    emergency_stop: AtomicBool,
}

impl Interrupts {
    /// Hears everything that the process's flags say, but a stop requested of it ends only its own loops.
    pub fn branch(&self) -> Self {
        Self { flags: self.flags.clone(), own_stop: Some(Arc::default()) }
    }

    /// Ends every loop that watches these flags, now or later, with a safe stop.
    pub fn request_stop(&self) {
        self.own_stop.as_deref().unwrap_or(&self.flags.stop).store(true, Relaxed);
    }

    pub fn stop_requested(&self) -> bool {
        self.flags.stop.load(Relaxed) || self.own_stop.as_ref().is_some_and(|stop| stop.load(Relaxed))
    }

    /// Makes the next cycle raise [`crate::signals::Fault::InternalError`].
    pub fn report_panic(&self) {
        self.flags.panic.store(true, Relaxed);
    }

    /// Makes the next cycle raise [`crate::signals::Fault::EmergencyStop`], even during a safe stop.
    pub fn request_emergency_stop(&self) {
        self.flags.emergency_stop.store(true, Relaxed);
    }

    pub(super) fn take_panic(&self) -> bool {
        take(&self.flags.panic)
    }

    pub(super) fn take_emergency_stop(&self) -> bool {
        take(&self.flags.emergency_stop)
    }
}

fn take(flag: &AtomicBool) -> bool {
    flag.load(Relaxed) && flag.swap(false, Relaxed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_branch_hears_the_process_and_keeps_its_own_stop_to_itself() {
        let process = Interrupts::default();
        let (stopped, other) = (process.branch(), process.branch());
        stopped.clone().request_stop();
        assert_eq!([&stopped, &other, &process].map(Interrupts::stop_requested), [true, false, false]);
        process.request_stop();
        process.request_emergency_stop();
        assert!(other.stop_requested() && other.take_emergency_stop() && !other.take_emergency_stop());
    }
}
