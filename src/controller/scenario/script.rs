//! A scenario with everything worked out, ready for the cycle's thread.

use crate::settings::{Prepare, Wait};
use crate::signals::{Gains, Injection, Request, Signal};

#[derive(Debug, Clone)]
pub struct Script {
    /// For `prepare`, and until a step brings others.
    pub gains: Gains,
    pub prepare: Option<Prepare>,
    pub steps: Vec<ScriptStep>,
    /// By time.
    pub injections: Vec<(f64, Injection)>,
    pub duration_s: f64,
}

#[derive(Debug, Clone)]
pub struct ScriptStep {
    pub at_s: f64,
    /// With the signal that the wait names.
    pub wait_for: Option<(Signal, Wait)>,
    pub requests: Vec<Request>,
}
