//! A bounded, wait-free queue of entries that counts what it has to drop.

use std::thread;
use std::time::Duration;

use super::{Consumer, Lap};
use crate::signals::Entry;

/// Waking a sleeping reader would cost the writer a system call, so the reader polls.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

pub fn feed(capacity: usize) -> (Feed, Outlet) {
    let (queue, outlet) = rtrb::RingBuffer::new(capacity.max(2));
    (Feed { queue, dropped: 0, dropping_since_s: 0.0, latest_s: 0.0 }, Outlet { queue: outlet })
}

/// The writing end. It never blocks or allocates, so a slow reader hurts only itself.
pub struct Feed {
    queue: rtrb::Producer<(Entry, Option<Lap>)>,
    /// Since the last entry that fitted.
    dropped: u64,
    dropping_since_s: f64,
    latest_s: f64,
}

impl Feed {
    /// For how long nothing has fitted.
    pub(super) fn blocked_s(&self) -> f64 {
        if self.dropped == 0 { 0.0 } else { self.latest_s - self.dropping_since_s }
    }

    /// The count of entries that were dropped and not yet reported to the reader.
    pub(super) fn loss(&self) -> Option<Entry> {
        (self.dropped > 0).then_some(Entry::Dropped { clock_s: self.dropping_since_s, count: self.dropped })
    }
}

impl Consumer for Feed {
    fn consume(&mut self, entry: &Entry, lap: Option<Lap>) {
        let (clock_s, count) = match entry {
            Entry::Tick(tick) => (tick.clock_s, 1),
            Entry::Request { clock_s, .. }
            | Entry::Injection { clock_s, .. }
            | Entry::Event { clock_s, .. } => (*clock_s, 1),
            Entry::Dropped { clock_s, count } => (*clock_s, *count),
        };
        self.latest_s = clock_s;
        if let Some(loss) = self.loss().filter(|_| self.queue.slots() >= 2) {
            let _ = self.queue.push((loss, None));
            self.dropped = 0;
        }
        if self.dropped > 0 {
            self.dropped += count;
        } else if self.queue.push((entry.clone(), lap)).is_err() {
            (self.dropped, self.dropping_since_s) = (count, clock_s);
        }
    }
}

/// The reading end.
pub struct Outlet {
    queue: rtrb::Consumer<(Entry, Option<Lap>)>,
}

impl Outlet {
    /// Passes entries on as they come, until the feed is dropped or `is_over`, and nothing is left.
    pub fn pour_into(&mut self, consumer: &mut dyn Consumer, is_over: impl Fn() -> bool) {
        loop {
            let is_last_round = self.queue.is_abandoned() || is_over();
            std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
            while let Ok((entry, lap)) = self.queue.pop() {
                consumer.consume(&entry, lap);
            }
            if is_last_round {
                return;
            }
            thread::sleep(POLL_INTERVAL);
        }
    }
}
