//! What a report shows of a run, in bounded memory however long the run is.

use crate::recording::{Note, Timeline};
use crate::signals::Entry;

#[derive(Debug, Clone, Default)]
pub struct Trace {
    timeline: Timeline,
}

impl Trace {
    pub fn observe(&mut self, entry: &Entry) {
        if let Entry::Tick(tick) = entry {
            self.timeline.observe(tick);
        }
    }

    pub fn note(&mut self, _note: &Note) {}
}
