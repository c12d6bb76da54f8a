//! The division of time into the estimator's integration steps.

pub const INTEGRATION_STEP_S: f64 = 0.01;
/// The tolerance for comparing times, which have rounding errors.
pub const ROUNDING_S: f64 = 1e-8;
const MAX_STEPS: u32 = 256;

/// Splits an interval into equal integration steps, each given as its midpoint and its length.
pub fn steps(from_s: f64, to_s: f64) -> impl Iterator<Item = (f64, f64)> {
    // Rounding must not split an interval of exactly one step in two.
    let count = (((to_s - from_s - ROUNDING_S) / INTEGRATION_STEP_S + 1.0) as u32).min(MAX_STEPS);
    let step_s = (to_s - from_s) / f64::from(count);
    (0..count).map(move |index| (from_s + (f64::from(index) + 0.5) * step_s, step_s))
}
