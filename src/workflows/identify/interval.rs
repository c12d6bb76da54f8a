//! The confidence interval of each parameter.
//!
//! The textbook covariance assumes independent samples, which a real bench's residuals never are. A jackknife
//! over whole windows does not, but is itself noisy. The widest interval is used.

use nalgebra::{DMatrix, DVector};

use crate::plants::twin::reduced::Linearised;

/// The number of windows that the block jackknife leaves out at a time, because a drifting sensor correlates
/// neighbouring windows.
const BLOCK: usize = 3;
const FEWEST_BLOCKS: usize = 5;

/// The normal equations of some windows: JᵀJ and Jᵀr.
struct NormalEquations {
    information: DMatrix<f64>,
    gradient: DVector<f64>,
}

impl NormalEquations {
    fn of(shots: &[Linearised], count: usize) -> Self {
        let mut sum = Self { information: DMatrix::zeros(count, count), gradient: DVector::zeros(count) };
        for Linearised { jacobian, residuals, .. } in shots {
            sum.information += jacobian.tr_mul(jacobian);
            sum.gradient += jacobian.tr_mul(residuals);
        }
        sum
    }
}

/// JᵀJ of all the windows and the prior, for `count` free parameters.
pub fn information(shots: &[Linearised], count: usize) -> DMatrix<f64> {
    NormalEquations::of(shots, count).information + DMatrix::identity(count, count)
}

/// The half-widths of the 95% intervals, in prior widths. Each allows for the uncertainty in all the others.
pub fn half_widths(shots: &[Linearised], count: usize) -> Vec<f64> {
    let information = information(shots, count);
    let textbook = information.clone().cholesky().map(|factor| factor.inverse().diagonal());
    let blocks = if shots.len() >= BLOCK * FEWEST_BLOCKS { BLOCK } else { 1 };
    let variances = [textbook, jackknife(shots, 1, &information), jackknife(shots, blocks, &information)];
    let half_width = |index: usize| {
        let each =
            variances.iter().map(|variances| variances.as_ref().map_or(f64::INFINITY, |all| all[index]));
        each.fold(0.0, f64::max).sqrt() * student_975(shots.len().saturating_sub(1))
    };
    (0..count).map(half_width).collect()
}

/// The jackknife variances: the summed squares of the Gauss-Newton steps that leaving out each block in turn
/// would cause.
fn jackknife(shots: &[Linearised], block: usize, information: &DMatrix<f64>) -> Option<DVector<f64>> {
    let count = information.nrows();
    shots.chunks(block).map(|own| NormalEquations::of(own, count)).try_fold(
        DVector::zeros(count),
        |sum, own| {
            let shift = (information - own.information).cholesky()?.solve(&own.gradient);
            Some(sum + shift.component_mul(&shift))
        },
    )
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
