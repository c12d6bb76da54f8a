//! Those who take a run's entries, and the queues in front of them.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use super::CycleTiming;
use crate::plants::hardware::locked;
use crate::signals::{Entry, SignalTable};

/// Takes entries on the observer's thread, which must not wait for a disk or a network. A sink that may
/// belongs behind a [`SinkQueue`].
pub trait Sink: Send {
    /// Told to a session's watcher before each task: the signals that its rows are going to have.
    fn expect_signals(&mut self, _signals: &SignalTable) {}

    /// Each tick comes with its timing.
    fn consume(&mut self, entry: &Entry, timing: Option<CycleTiming>);

    /// How many entries it has lost. Any loss is the fault `recorder_failed`.
    fn dropped(&self) -> u64 {
        0
    }
}

/// Lets its owner read a sink while, or after, it is in use.
impl<S: Sink + ?Sized> Sink for Arc<Mutex<S>> {
    fn expect_signals(&mut self, signals: &SignalTable) {
        locked(self).expect_signals(signals);
    }

    fn consume(&mut self, entry: &Entry, timing: Option<CycleTiming>) {
        locked(self).consume(entry, timing);
    }

    fn dropped(&self) -> u64 {
        locked(self).dropped()
    }
}

/// The entries that a queue had no room for, since the last one that fitted.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gap {
    since_s: f64,
    count: u64,
}

impl Gap {
    /// Pushes the entry, after the notice of any gap before it. Returns whether it fitted.
    pub fn offer(&mut self, entry: Entry, mut push: impl FnMut(Entry) -> bool) -> bool {
        if self.notice().is_some_and(&mut push) {
            self.count = 0;
        }
        let (clock_s, count) = match entry {
            Entry::Tick(ref tick) => (tick.clock_s, 1),
            Entry::Request { clock_s, .. }
            | Entry::Injection { clock_s, .. }
            | Entry::Event { clock_s, .. } => (clock_s, 1),
            Entry::Dropped { clock_s, count } => (clock_s, count),
        };
        if self.count == 0 {
            if push(entry) {
                return true;
            }
            self.since_s = clock_s;
        }
        self.count += count;
        false
    }

    /// What the reader has yet to be told.
    pub fn notice(&self) -> Option<Entry> {
        (self.count > 0).then_some(Entry::Dropped { clock_s: self.since_s, count: self.count })
    }
}

/// A bounded queue to a slow reader. It never blocks, so the reader hurts only itself.
pub struct SinkQueue {
    sender: SyncSender<Entry>,
    gap: Gap,
    dropped: u64,
}

impl SinkQueue {
    pub fn new(capacity: usize) -> (Self, Receiver<Entry>) {
        let (sender, receiver) = sync_channel(capacity);
        (Self { sender, gap: Gap::default(), dropped: 0 }, receiver)
    }

    /// Ends the queue. Returns the notice of a gap at its very end.
    pub fn close(self) -> Option<Entry> {
        self.gap.notice()
    }
}

impl Sink for SinkQueue {
    fn consume(&mut self, entry: &Entry, _: Option<CycleTiming>) {
        self.dropped +=
            u64::from(!self.gap.offer(entry.clone(), |entry| self.sender.try_send(entry).is_ok()));
    }

    fn dropped(&self) -> u64 {
        self.dropped
    }
}
