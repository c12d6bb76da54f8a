//! How far each parameter may be off.
//!
//! The textbook covariance takes every sample for independent, which a real bench's residuals never
//! are. A jackknife over whole windows does not, but is itself noisy. The wider of the two counts.

use nalgebra::DMatrix;
use strum::EnumCount;

use super::parameter::{Offsets, Parameter};
use super::shooting::Shot;

const COUNT: usize = Parameter::COUNT;

/// Of the 95% intervals, in the units of [`Offsets`]. Each allows for the doubt in all the others.
pub fn half_widths(shots: &[Shot]) -> Offsets {
    let informations: Vec<_> = shots.iter().map(|shot| shot.jacobian.tr_mul(&shot.jacobian)).collect();
    let information = informations.iter().fold(DMatrix::identity(COUNT, COUNT), |sum, part| sum + part);
    let Some(covariance) = information.clone().cholesky().map(|factor| factor.inverse()) else {
        return [f64::INFINITY; COUNT];
    };
    // Where one Gauss-Newton step would take the fit, if it lacked that window.
    let shifts = shots.iter().zip(&informations).map(|(shot, own)| {
        Some((&information - own).cholesky()?.solve(&shot.jacobian.tr_mul(&shot.residuals)))
    });
    let Some(shifts) = shifts.collect::<Option<Vec<_>>>() else { return [f64::INFINITY; COUNT] };
    std::array::from_fn(|index| {
        let jackknife: f64 = shifts.iter().map(|shift| shift[index].powi(2)).sum();
        jackknife.max(covariance[(index, index)]).sqrt() * student_975(shots.len().saturating_sub(1))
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
