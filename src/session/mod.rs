//! An open plant and the runs on it, for the command line, the workflows and the daemon alike.
//!
//! Settings become a [`Plan`] without any device being opened. A [`Session`] opens the plant, keeps a loop on
//! it, and arms, runs, levels, resets and tares it. Each run ends in a verdict and fills a [`Folder`].

mod bench_session;
mod disk_latch;
mod error;
mod external;
mod fanout;
mod folder;
mod maintenance;
mod manual;
mod plan;
mod plant;
mod preflight;
mod readiness;
mod rehearsal;
pub mod report;
mod rounding;
mod run;
mod run_writer;
pub mod runtime;
mod shadow;
pub mod verdict;
mod verdict_sink;

pub use bench_session::{Environment, Session};
pub use error::{SessionError, explain};
pub use external::{LawLink, LawRun, StartError};
pub use folder::{FOLDER_TIME, Folder, file_name_for};
pub use maintenance::Cleared;
pub use manual::open_to_jog;
pub use plan::Plan;
pub use plant::{Options, expected_conditions};
pub use preflight::{
    Approved, Conditions, LoopGains, LoopReport, Planner, TARGET_MARGIN_M, Tuning, preflight, recheck,
    timed_injections, tuning,
};
pub use readiness::Measured;
pub use rehearsal::RehearsalVerdict;
pub use run::{rehearse, run};
pub use shadow::Shadow;
pub use verdict_sink::{Run, RunOptions};
