//! Whoever decides what the loop is asked to do.

use arrayvec::ArrayVec;

use super::Ending;
use crate::signals::{Injection, Request, Requests, Tick};

/// Plays a run. It runs on the cycle's thread, so it must not block,
/// lock or allocate.
pub trait Director: Send {
    /// Called before each cycle with the previous one, which is the default before the first.
    /// Once it gives an ending, the engine stops the bench and calls it no more.
    fn direct(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Option<Ending>;
}

/// What is asked of the cycle and the plant in one cycle.
#[derive(Debug, Default)]
pub struct Cues {
    pub requests: Requests,
    pub injections: ArrayVec<Injection, 8>,
    /// Let a simulated floater go.
    pub release: bool,
    /// Prepare the plant for a reset.
    pub clear_alarms: bool,
}

impl Cues {
    pub fn asking(requests: impl IntoIterator<Item = Request>) -> Self {
        Self { requests: requests.into_iter().collect(), ..Self::default() }
    }
}
