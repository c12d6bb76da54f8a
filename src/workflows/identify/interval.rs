//! How far each parameter may be off.
//!
//! The textbook covariance takes every sample for independent, which a real bench's residuals never
//! are. A jackknife over whole windows does not, but is itself noisy. The widest counts.

use nalgebra::{DMatrix, DVector};
use strum::EnumCount;

use super::parameter::{Offsets, Parameter};
use super::shooting::LinearisedWindow;

const COUNT: usize = Parameter::COUNT;

/// A drifting sensor ties neighbouring windows together, so they are also left out this many at a time.
const BLOCK: usize = 3;
const FEWEST_BLOCKS: usize = 5;

/// The normal equations of some windows: JᵀJ and Jᵀr.
struct NormalEquations {
    information: DMatrix<f64>,
    gradient: DVector<f64>,
}

impl NormalEquations {
    fn of(shots: &[LinearisedWindow]) -> Self {
        let mut sum = Self { information: DMatrix::zeros(COUNT, COUNT), gradient: DVector::zeros(COUNT) };
        for LinearisedWindow { jacobian, residuals, .. } in shots {
            sum.information += jacobian.tr_mul(jacobian);
            sum.gradient += jacobian.tr_mul(residuals);
        }
        sum
    }
}

/// The half-widths of the 95% intervals, in the units of [`Offsets`]. Each allows for the uncertainty in all the others.
pub fn half_widths(shots: &[LinearisedWindow]) -> Offsets {
    let information = NormalEquations::of(shots).information + DMatrix::identity(COUNT, COUNT);
    let textbook = information.clone().cholesky().map(|factor| factor.inverse().diagonal());
    let blocks = if shots.len() >= BLOCK * FEWEST_BLOCKS { BLOCK } else { 1 };
    let variances = [textbook, jackknife(shots, 1, &information), jackknife(shots, blocks, &information)];
    std::array::from_fn(|index| {
        let each =
            variances.iter().map(|variances| variances.as_ref().map_or(f64::INFINITY, |all| all[index]));
        each.fold(0.0, f64::max).sqrt() * student_975(shots.len().saturating_sub(1))
    })
}

/// Sums the squares of where one Gauss-Newton step would take the fit, if it lacked each block in turn.
fn jackknife(shots: &[LinearisedWindow], block: usize, information: &DMatrix<f64>) -> Option<DVector<f64>> {
    shots.chunks(block).map(NormalEquations::of).try_fold(DVector::zeros(COUNT), |sum, own| {
        let shift = (information - own.information).cholesky()?.solve(&own.gradient);
        Some(sum + shift.component_mul(&shift))
    })
}

/// The 97.5% point of Student's t, by its Cornish-Fisher series.
fn student_975(freedom: usize) -> f64 {
    let inverse = 1.0 / freedom as f64;
    1.959_964 + inverse * (2.372_27 + inverse * (2.822_50 + inverse * (2.555_85 + inverse * 1.589_53)))
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_series_matches_the_table_of_students_t() {
        for (freedom, tabled) in [(3, 3.182), (5, 2.571), (10, 2.228), (30, 2.042)] {
            assert!((super::student_975(freedom) - tabled).abs() < 0.005, "{freedom}");
        }
    }
}
