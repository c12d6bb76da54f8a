//! Whoever decides what the loop is asked to do.

use arrayvec::ArrayVec;

use crate::signals::{Injection, Requests, Tick};

/// A scenario, an operator or a calibration. It runs on the cycle's thread, so it must not block,
/// lock or allocate.
pub trait Director: Send {
    /// Called before each cycle with the previous one, which is the default before the first.
    /// The loop goes on after `Flow::Done` until the bench has stopped.
    fn direct(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Flow;
}

#[derive(Debug, Default)]
pub struct Cues {
    pub requests: Requests,
    pub injections: ArrayVec<Injection, 8>,
    /// Let a simulated floater go.
    pub release: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Continue,
    Done,
}
