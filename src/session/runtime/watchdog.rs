//! Stops the drives when the cycle's thread cannot.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::thread;
use std::time::Duration;

use super::engine::HANG_S;
use super::{Interrupts, SnapshotCell};
use crate::signals::{Drivers, Fault};

/// The number of polls without a new cycle that make a hang. The watchdog counts polls instead of time, so
/// that it does not take a pause of the whole process for a hang.
const LOOKS_TO_HANG: u32 = 10;
/// The number of polls without a new cycle after which the cycle's thread is given up on.
const LOOKS_TO_GIVE_UP: u32 = 3 * LOOKS_TO_HANG;

/// The flags that a loop's threads share.
#[derive(Default)]
pub struct LoopFlags {
    pub turns: AtomicU64,
    /// Set by the watchdog, so that the cycle's thread raises `loop_hung` if it wakes again.
    pub has_hung: AtomicBool,
    pub has_panicked: AtomicBool,
    pub has_recorder_failed: AtomicBool,
    /// The loop's threads are to end.
    pub is_closed: AtomicBool,
}

#[derive(Clone)]
pub struct Watchdog {
    pub flags: Arc<LoopFlags>,
    pub cell: SnapshotCell,
    pub interrupts: Interrupts,
    pub drivers: Option<Arc<dyn Drivers>>,
}

impl Watchdog {
    /// Watches the cycle's thread until the loop is closed. It never waits for a drive, so it can still act
    /// on an emergency stop after a hang.
    pub fn run(self) {
        let (mut turns, mut idle_looks, mut is_overriding) = (0, 0_u32, false);
        while !self.flags.is_closed.load(SeqCst) {
            thread::park_timeout(Duration::from_secs_f64(HANG_S) / LOOKS_TO_HANG);
            let before = std::mem::replace(&mut turns, self.flags.turns.load(SeqCst));
            idle_looks = if turns == before { idle_looks.saturating_add(1) } else { 0 };
            let stops = self.interrupts.stops();
            let (is_emergency, is_live, is_broken) = self.cell.read(|snapshot| {
                (
                    snapshot.stops.emergency != stops.emergency,
                    snapshot.tick.status.state.is_live(),
                    snapshot.is_broken,
                )
            });
            if is_emergency && (idle_looks > 0 || is_overriding || is_broken) {
                self.command(|drivers| drivers.force_halt());
                is_overriding = true;
            }
            if is_broken {
                self.cell.count_stops(stops);
            } else if self.flags.has_panicked.load(SeqCst) {
                self.give_up(Fault::InternalError);
            } else if idle_looks == LOOKS_TO_GIVE_UP {
                self.give_up(Fault::LoopHung);
            } else if idle_looks == LOOKS_TO_HANG {
                self.command(|drivers| drivers.force_level());
                self.flags.has_hung.store(true, SeqCst);
                is_overriding = true;
            } else if is_overriding && idle_looks == 0 && !is_emergency {
                is_overriding = !self.hand_back(is_live);
            }
        }
    }

    /// Ends the override once the cycle has finished its own stop. Returns whether it did.
    fn hand_back(&self, is_live: bool) -> bool {
        // A cycle that is still stopping would first take the legs back to the tilt that it left them at.
        let has_taken_over = !is_live && !self.flags.has_hung.load(SeqCst);
        if has_taken_over {
            self.command(|drivers| drivers.end_override());
        }
        has_taken_over
    }

    pub fn give_up(&self, fault: Fault) {
        let stops = self.interrupts.stops();
        if self.cell.read(|snapshot| snapshot.stops.emergency) != stops.emergency {
            self.command(|drivers| drivers.force_halt());
        }
        self.command(|drivers| drivers.force_level());
        self.cell.mark_broken(fault);
        self.cell.count_stops(stops);
    }

    fn command(&self, order: impl FnOnce(&dyn Drivers)) {
        if let Some(drivers) = &self.drivers {
            order(&**drivers);
        }
    }
}
