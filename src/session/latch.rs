//! Keeps a real bench's faults on disk, so that a script's retry cannot arm it.

use std::path::{Path, PathBuf};

use super::runtime::{Consumer, Lap};
use crate::plants::hardware::BenchState;
use crate::signals::{Entry, Event, Fault, FaultSet};

/// Writes each fault as it comes, since the process may not live to the end of its run.
pub struct DiskLatch {
    bench_path: PathBuf,
    written: FaultSet,
}

impl DiskLatch {
    pub fn new(bench_path: &Path) -> Self {
        Self { bench_path: bench_path.to_owned(), written: FaultSet::NONE }
    }

    pub fn latch(&mut self, fault: Fault) {
        if self.written.contains(fault) {
            return;
        }
        self.written.insert(fault);
        if let Err(error) = BenchState::update(&self.bench_path, |state| state.faults.insert(fault)) {
            tracing::error!(
                "fault {fault} is not latched on disk, so nothing keeps the next run from arming: {error}"
            );
        }
    }
}

impl Consumer for DiskLatch {
    fn consume(&mut self, entry: &Entry, _: Option<Lap>) {
        match entry {
            // Every tick repeats the faults, in case their events were dropped.
            Entry::Tick(tick) => {
                tick.status.faults.iter().for_each(|fault| self.latch(fault));
                self.written = tick.status.faults;
            }
            Entry::Event { event: Event::FaultRaised { fault, .. }, .. } => self.latch(*fault),
            _ => {}
        }
    }
}
