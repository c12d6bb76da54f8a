//! A scenario with everything worked out, ready for the cycle's thread.

use crate::settings::{Prepare, Wait};
use crate::signals::{Gains, Goal, Injection, Request, Signal};

/// A checked scenario, as the sequencer plays it.
#[derive(Debug, Clone)]
pub struct Script {
    /// The gains for `prepare`, and until a step brings others.
    pub gains: Gains,
    pub prepare: Option<Prepare>,
    pub steps: Vec<ScriptStep>,
    /// The faults to inject, in order of time.
    pub injections: Vec<(f64, Injection)>,
    pub duration_s: f64,
}

/// The requests of one step, and when they are due.
#[derive(Debug, Clone)]
pub struct ScriptStep {
    pub at_s: f64,
    /// With the signal that the wait names.
    pub wait_for: Option<(Signal, Wait)>,
    pub requests: Vec<Request>,
    /// The goals that carry a long trajectory on until a later step sets another, with their times from this step's start.
    pub sequels: Vec<(f64, Goal)>,
}
