//! The continuous algebraic Riccati equation, AᵀP + PA − PBR⁻¹BᵀP + Q = 0.

use nalgebra::{DMatrix, DVector};

const MAX_ITERATIONS: usize = 100;
/// The largest residual, as a share of the size of the equation's terms.
const TOLERANCE: f64 = 1e-8;

/// The optimal gain K = R⁻¹BᵀP for diagonal weights, or `None` if no stabilising solution exists.
///
/// The matrix sign of the Hamiltonian separates its stable subspace, which is spanned by [I; P].
pub fn optimal_gain(a: &DMatrix<f64>, b: &DMatrix<f64>, q: &[f64], r: &[f64]) -> Option<DMatrix<f64>> {
    let n = a.nrows();
    // Only the ratio of the weights matters, and equal sizes keep the Hamiltonian well conditioned.
    let largest = |weights: &[f64]| weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let scale = (largest(q) * largest(r)).sqrt();
    let q = DMatrix::from_diagonal(&(DVector::from_column_slice(q) / scale));
    let to_gain =
        DMatrix::from_diagonal(&DVector::from_column_slice(r).map(|weight| scale / weight)) * b.transpose();
    let g = b * &to_gain;

    let mut hamiltonian = DMatrix::zeros(2 * n, 2 * n);
    hamiltonian.view_mut((0, 0), (n, n)).copy_from(a);
    hamiltonian.view_mut((0, n), (n, n)).copy_from(&-&g);
    hamiltonian.view_mut((n, 0), (n, n)).copy_from(&-&q);
    hamiltonian.view_mut((n, n), (n, n)).copy_from(&-a.transpose());
    let annihilator = matrix_sign(hamiltonian)? + DMatrix::identity(2 * n, 2 * n);
    let qr = annihilator.columns(n, n).into_owned().qr();
    let p = qr.r().solve_upper_triangular(&(qr.q().transpose() * -annihilator.columns(0, n)))?;
    let p = (&p + p.transpose()) / 2.0;

    let (drift, quadratic) = (&p * a, &p * g * &p);
    let residual = (&drift + drift.transpose() - &quadratic + &q).norm();
    (residual <= TOLERANCE * (drift.norm() + quadratic.norm() + q.norm())).then(|| to_gain * p)
}

/// The matrix sign function, by Newton's iteration with determinant scaling. It fails for an eigenvalue on
/// the imaginary axis.
fn matrix_sign(mut z: DMatrix<f64>) -> Option<DMatrix<f64>> {
    for _ in 0..MAX_ITERATIONS {
        let lu = z.clone().lu();
        let scale = lu.u().diagonal().map(|pivot| pivot.abs().ln()).mean().exp();
        let next = (&z / scale + lu.try_inverse()? * scale) / 2.0;
        let settled = (&next - &z).norm() <= 1e-10 * next.norm();
        z = next;
        if settled {
            return Some(z);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use nalgebra::dmatrix;

    use super::*;

    fn hill_clohessy_wiltshire(n: f64) -> (DMatrix<f64>, DMatrix<f64>) {
        let a = dmatrix![0.0, 0.0, 1.0, 0.0; 0.0, 0.0, 0.0, 1.0; 3.0 * n * n, 0.0, 0.0, 2.0 * n; 0.0, 0.0, -2.0 * n, 0.0];
        (a, dmatrix![0.0, 0.0; 0.0, 0.0; 1.0, 0.0; 0.0, 1.0])
    }

    #[test]
    fn the_gain_matches_scipy() {
        let (a, b) = hill_clohessy_wiltshire(0.1);
        let gain = optimal_gain(&a, &b, &[3200.0, 3200.0, 200.0, 200.0], &[140.0, 140.0]).unwrap();
        let scipy = dmatrix![4.802287, -0.288639, 3.321602, 0.000273; 0.288645, 4.772193, 0.000273, 3.312562];
        assert!((gain - scipy).amax() < 1e-5);
    }

    #[test]
    fn a_position_without_weight_has_no_stabilising_solution() {
        let (a, b) = hill_clohessy_wiltshire(0.0);
        assert_eq!(optimal_gain(&a, &b, &[0.0, 1.0, 1.0, 1.0], &[1.0, 1.0]), None);
    }
}
