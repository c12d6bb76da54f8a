//! Waits on conditions, never for a fixed time.

use std::fs::File;
use std::thread::sleep;
use std::time::{Duration, Instant};

/// Only a hang takes this long, even on a busy machine.
const PATIENCE: Duration = Duration::from_secs(180);

#[track_caller]
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(started.elapsed() < PATIENCE, "gave up waiting for {what}");
        sleep(Duration::from_millis(10));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    wait_for(what, || condition().then_some(()));
}

/// While this is held, no other real-time test of this checkout runs, in any process.
#[must_use = "the turn ends when this is dropped"]
pub fn real_time() -> File {
    // A build would take the processor away from whoever has the turn.
    crate::binary();
    let lock = File::open(crate::repository().join("hil-tests/Cargo.toml")).unwrap();
    lock.lock().unwrap();
    lock
}
