//! The interface through which a run issues its requests.

use arrayvec::ArrayVec;

use super::Ending;
use crate::signals::{Injection, Request, Requests, Tick};

/// The source of a run's requests. It runs on the cycle's thread, so it must not block, lock or allocate.
pub trait Director: Send {
    /// Adds this cycle's requests to `cues`. `last` is the previous cycle's tick, or the default before the
    /// first cycle. Once this returns an ending, the engine stops the bench and does not call it again.
    fn direct(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Option<Ending>;
}

/// The requests to the cycle and to the plant in one cycle.
#[derive(Debug, Default)]
pub struct Cues {
    pub requests: Requests,
    pub injections: ArrayVec<Injection, 8>,
    /// Whether to release a simulated floater.
    pub release: bool,
    /// Whether to clear the plant's alarms, in preparation for a reset.
    pub clear_alarms: bool,
}

impl Cues {
    pub fn asking(requests: impl IntoIterator<Item = Request>) -> Self {
        Self { requests: requests.into_iter().collect(), ..Self::default() }
    }
}
