//! Sinks, which consume a run's entries, and the queues in front of them.

use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex};

use super::CycleTiming;
use crate::plants::hardware::locked;
use crate::signals::{Entry, SignalTable};

/// A consumer of entries. It runs on the observer's thread, which must not wait for a disk or a network, so a
/// sink that may block belongs behind a [`SinkQueue`].
pub trait Sink: Send {
    /// Announces the signals that the next task's rows will have. It is called only on a session's watcher.
    fn expect_signals(&mut self, _signals: &SignalTable) {}

    /// Takes one entry. A tick comes with its timing.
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
    /// Pushes the entry, after an [`Entry::Dropped`] for any gap before it. Returns whether the entry fitted.
    pub fn offer(&mut self, entry: &Entry, mut push: impl FnMut(&Entry) -> bool) -> bool {
        if self.notice().as_ref().is_some_and(&mut push) {
            self.count = 0;
        }
        let (clock_s, count) = match *entry {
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

    /// The [`Entry::Dropped`] that has not been delivered yet, if any.
    pub fn notice(&self) -> Option<Entry> {
        (self.count > 0).then_some(Entry::Dropped { clock_s: self.since_s, count: self.count })
    }
}

/// A bounded queue to a slow reader. It drops entries instead of blocking, so the reader delays nothing else.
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

    /// Closes the queue. Returns the [`Entry::Dropped`] for a gap at its very end, if there is one.
    pub fn close(self) -> Option<Entry> {
        self.gap.notice()
    }
}

impl Sink for SinkQueue {
    fn consume(&mut self, entry: &Entry, _: Option<CycleTiming>) {
        self.dropped +=
            u64::from(!self.gap.offer(entry, |entry| self.sender.try_send(entry.clone()).is_ok()));
    }

    fn dropped(&self) -> u64 {
        self.dropped
    }
}
