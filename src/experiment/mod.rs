//! Preflight and the assembly of a run, for the server and the command line alike.
//!
//! Settings become a [`Plan`] without any device being opened. A plan opens its [`Station`], listens
//! to it, plays the scenario and fills a [`Folder`].

mod attendance;
mod batch;
pub mod calibration;
mod error;
mod folder;
mod latch;
mod plan;
mod preflight;
mod readiness;
mod replay;
mod rerun;
mod run;
mod scribe;
mod station;
pub mod suite;
mod survey;
pub mod sweep;

pub use attendance::Attendance;
pub use batch::Batch;
pub use error::RunError;
pub use folder::Folder;
pub use latch::DiskLatch;
pub use plan::{Options, Plan};
pub use preflight::{
    Approved, Conditions, LoopGains, LoopReport, Planner, Tuning, preflight, recheck, timed_injections,
    tuning,
};
pub use replay::{Difference, Replay, replay};
pub use rerun::Recorded;
pub use run::Run;
pub use station::{OpenPlant, Station, expected_conditions};
pub use survey::Survey;
