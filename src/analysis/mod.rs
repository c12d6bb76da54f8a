//! Checks, comparison, identification and reports.

mod check;
mod judge;
mod number;
mod report;
mod summary;
mod trace;

pub use judge::{Ending, Judge};
pub use report::{write_report, write_results};
pub use summary::*;
pub use trace::Trace;
