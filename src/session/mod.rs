//! Preflight and the assembly of a run, for the server and the command line alike.
//!
//! Settings become a [`Plan`] without any device being opened. A plan opens its [`Station`], listens
//! to it, plays the scenario and fills a [`Folder`].

mod attendance;
mod error;
mod folder;
mod latch;
mod plan;
mod preflight;
mod readiness;
pub mod report;
mod run;
pub mod runtime;
mod scribe;
mod shadow;
mod station;
mod survey;
pub mod verdict;

pub use attendance::Attendance;
pub use error::RunError;
pub use folder::{Folder, file_name_for};
pub use latch::DiskLatch;
pub use plan::{Options, Plan};
pub use preflight::{
    Approved, Conditions, LoopGains, LoopReport, Planner, Tuning, preflight, recheck, timed_injections,
    tuning,
};
pub use run::Run;
pub use shadow::Shadow;
pub use station::{OpenPlant, Station, expected_conditions};
pub use survey::Survey;
