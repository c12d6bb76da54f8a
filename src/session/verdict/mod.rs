//! Checks, and the verdict on a run.

mod check;
mod judge;
mod summary;
#[cfg(test)]
mod tests;

pub use judge::{Ending, Judge};
pub use summary::*;
