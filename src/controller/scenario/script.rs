//! A fully resolved scenario, ready for the cycle's thread.

use crate::settings::{Prepare, Wait};
use crate::signals::{Gains, Goal, Injection, Request, Signal};

/// A checked scenario, as the sequencer plays it.
#[derive(Debug, Clone)]
pub struct Script {
    /// The initial gains, which apply to `prepare` and until a step sets others.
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
    /// The condition to wait for, with the signal that it names.
    pub wait_for: Option<(Signal, Wait)>,
    pub requests: Vec<Request>,
    /// The goals for the later pieces of a long trajectory, each with its time from this step's start. They
    /// stop when a later step sets a goal.
    pub later_goals: Vec<(f64, Goal)>,
}
