//! Hands what leaves the loop to those who want it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use super::{Interrupts, Lap, Stopwatch};
use crate::signals::{Entry, Event, Fault, Status, Timing};

/// Consumers take turns on one thread. Only the recorder may block there; anything else that is
/// slow belongs behind a [`super::Feed`].
pub trait Consumer: Send {
    /// May add to an entry before any consumer takes it.
    fn amend(&mut self, _entry: &mut Entry) {}

    /// Each tick comes with its lap.
    fn consume(&mut self, entry: &Entry, lap: Option<Lap>);

    /// While true, the cycle is told that the recorder has failed.
    fn has_failed(&self) -> bool {
        false
    }
}

/// Every consumer of one run. One that panics is left out, and the others go on.
pub(super) struct Audience<'a> {
    consumers: Vec<&'a mut dyn Consumer>,
    interrupts: &'a Interrupts,
    stopwatch: Stopwatch,
    /// The index, time and status of the latest tick.
    latest: (u64, f64, Status),
}

impl<'a> Audience<'a> {
    pub fn new(consumers: &'a mut [&mut dyn Consumer], interrupts: &'a Interrupts) -> Self {
        let consumers = consumers.iter_mut().map(|consumer| &mut **consumer as &mut dyn Consumer).collect();
        Self { consumers, interrupts, stopwatch: Stopwatch::default(), latest: Default::default() }
    }

    /// Records a fault that the cycle cannot, because it is the cycle that broke down.
    pub fn report_breakdown(&mut self, fault: Fault) {
        let (index, clock_s, status) = &mut self.latest;
        status.faults.insert(fault);
        let event = Event::FaultRaised { fault, device: None, value: 0.0 };
        let entry = Entry::Event { index: *index, clock_s: *clock_s, event };
        self.consume(&entry, None);
    }

    pub fn status(&self) -> Status {
        self.latest.2
    }

    pub fn timing(&self) -> Timing {
        self.stopwatch.timing()
    }
}

impl Consumer for Audience<'_> {
    fn consume(&mut self, entry: &Entry, lap: Option<Lap>) {
        if let Entry::Tick(tick) = entry {
            self.latest = (tick.index, tick.clock_s, tick.status);
            if let Some((lap, _)) = lap.zip(tick.status.t_s) {
                self.stopwatch.record(tick, lap);
            }
        }
        let entry = &mut entry.clone();
        self.consumers.retain_mut(|consumer| {
            let result = catch_unwind(AssertUnwindSafe(|| consumer.amend(entry)));
            result.inspect_err(|_| self.interrupts.report_panic()).is_ok()
        });
        self.consumers.retain_mut(|consumer| {
            let result = catch_unwind(AssertUnwindSafe(|| consumer.consume(entry, lap)));
            result.inspect_err(|_| self.interrupts.report_panic()).is_ok()
        });
    }

    fn has_failed(&self) -> bool {
        self.consumers.iter().any(|consumer| consumer.has_failed())
    }
}
