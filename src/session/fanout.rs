//! Distributes the loop's entries to the sinks.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::runtime::{Interrupts, OutgoingEntry, Sink};
use super::verdict_sink::VerdictSink;
use crate::signals::{Entry, Load, Stamped};

const TARE_WINDOW_S: f64 = 1.0;

/// The distributor of entries, on the observer's thread. A sink that panics raises a fault, and the others
/// carry on.
pub struct Fanout {
    /// The sink for the entries of the present run.
    pub run: Option<Box<VerdictSink>>,
    /// The untared load-cell readings of the last second outside a run, for the tare.
    pub loads_n: VecDeque<Stamped<f64>>,
    /// The sink for every entry, in a run or not.
    watcher: Option<Box<dyn Sink>>,
    interrupts: Interrupts,
}

impl Fanout {
    pub fn new(watcher: Option<Box<dyn Sink>>, interrupts: &Interrupts) -> Self {
        Self { run: None, loads_n: VecDeque::new(), watcher, interrupts: interrupts.clone() }
    }

    /// Passes one entry to the sinks. Returns whether the run's recorder has failed.
    pub fn deliver(&mut self, output: &mut OutgoingEntry) -> bool {
        let OutgoingEntry { ref mut entry, timing, is_in_run } = *output;
        let mut has_failed = false;
        if let Some(run) = self.run.as_mut().filter(|run| is_in_run && !run.has_panicked) {
            run.has_panicked = catch_unwind(AssertUnwindSafe(|| run.observe(entry, timing))).is_err();
            has_failed = run.has_recorder_failed();
            if run.has_panicked {
                self.interrupts.report_panic();
            }
        }
        let has_panicked = |sink: &mut Box<dyn Sink>| {
            catch_unwind(AssertUnwindSafe(|| sink.consume(entry, timing))).is_err()
        };
        if self.watcher.take_if(has_panicked).is_some() {
            self.interrupts.report_panic();
        }
        self.keep_loads(entry, is_in_run);
        has_failed
    }

    fn keep_loads(&mut self, entry: &Entry, is_in_run: bool) {
        let Entry::Tick(tick) = entry else { return };
        if is_in_run {
            return self.loads_n.clear();
        }
        self.loads_n.extend(tick.readings.loads.iter().filter_map(|sample| match sample.value {
            Load::TensionN(value) if value.is_finite() => Some(Stamped { at_s: tick.clock_s, value }),
            _ => None,
        }));
        while self.loads_n.pop_front_if(|sample| sample.at_s < tick.clock_s - TARE_WINDOW_S).is_some() {}
    }
}
