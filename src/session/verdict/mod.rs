//! Checks, and the verdict on a run.

mod check;
mod judge;
mod run_end;
mod summary;
#[cfg(test)]
mod tests;

pub use judge::Judge;
pub use judge::LEVEL_UNCERTAINTY;
pub use run_end::RunEnd;
pub use summary::*;
