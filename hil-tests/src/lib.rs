//! A harness for black-box tests, which run the `tiptilt` binary as its users do.
//!
//! ```no_run
//! let lab = hil_tests::Lab::new();
//! lab.run(["run", "position-lqr", "--out", "run"]).expect_code(0);
//! assert_eq!(lab.summary("run")["outcome"], "pass");
//! assert!(lab.export("run").last("position_error_m") < 0.005);
//! ```

mod binary;
mod daemon;
mod lab;
mod process;
mod table;
mod waiting;

pub use binary::{binary, repository};
pub use daemon::Daemon;
pub use lab::Lab;
pub use process::{Finished, Process};
pub use rustix::process::Signal;
pub use table::Table;
pub use waiting::{real_time, wait_for, wait_until};
