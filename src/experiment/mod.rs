//! Preflight and the assembly of a run, for the server and the command line alike.

mod preflight;

pub use preflight::{Approved, Conditions, LoopInUse, Planner, preflight, recheck};
