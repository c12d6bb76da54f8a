//! Checks, comparison, identification and reports.

mod check;
pub mod compare;
pub mod dynamics;
pub mod identify;
mod judge;
pub mod number;
pub mod page;
pub mod prediction;
mod report;
mod review;
mod shadow;
mod summary;
#[cfg(test)]
mod tests;
mod trace;

pub use judge::{Ending, Judge};
pub use report::{write_file, write_json, write_results};
pub use review::Review;
pub use shadow::{Shadow, ShadowSample};
pub use summary::*;
pub use trace::Trace;
