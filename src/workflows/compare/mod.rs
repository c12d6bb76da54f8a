//! Comparison of two runs: alignment, resampling, statistics and the verdict.

mod align;
mod comparison;
mod correlation;
mod difference;
mod lost;
mod measure;
mod pair;
mod report;
mod residuals;
mod rivals;
mod scatter;
mod settings;
#[cfg(test)]
mod tests;
mod tolerances;

pub use comparison::Comparison;
pub use measure::ComparisonInputs;
pub use tolerances::Tolerances;
