//! The poles of a closed loop.

use std::f64::consts::TAU;

use nalgebra::{Complex, DMatrix, Schur};
use schemars::JsonSchema;
use serde::Serialize;

/// One pole of a closed loop, in the s-plane.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Pole {
    /// The real part: negative for a mode that dies away.
    pub growth_per_s: f64,
    /// The imaginary part.
    pub frequency_rad_s: f64,
}

impl Pole {
    pub fn decays(&self) -> bool {
        self.growth_per_s < -1e-7
    }

    pub fn frequency_hz(&self) -> f64 {
        self.frequency_rad_s / TAU
    }

    pub fn damping_ratio(&self) -> f64 {
        -self.growth_per_s / self.growth_per_s.hypot(self.frequency_rad_s)
    }
}

/// The eigenvalues, mapped to the s-plane. If they cannot be found the loop counts as unstable.
pub fn poles_of(mut matrix: DMatrix<f64>, to_s_plane: impl Fn(Complex<f64>) -> Complex<f64>) -> Vec<Pole> {
    let unknown = vec![Pole { growth_per_s: f64::NAN, frequency_rad_s: f64::NAN }];
    if !matrix.norm().is_finite() {
        return unknown;
    }
    nalgebra::linalg::balancing::balance_parlett_reinsch(&mut matrix);
    // Repeated eigenvalues, as of two identical axes, can keep the QR iteration from its tightest tolerance.
    let Some(schur) = [1e-15, 1e-12, 1e-9]
        .into_iter()
        .find_map(|tolerance| Schur::try_new(matrix.clone(), tolerance, 2000))
    else {
        return unknown;
    };
    let mut poles: Vec<Pole> = (schur.complex_eigenvalues().iter())
        // nalgebra gives a NaN imaginary part for a 2×2 block whose eigenvalues are real after all.
        .map(|value| to_s_plane(Complex::new(value.re, if value.im.is_nan() { 0.0 } else { value.im })))
        .filter(|s| s.im >= 0.0 && s.re != f64::NEG_INFINITY)
        .map(|s| Pole { growth_per_s: s.re, frequency_rad_s: s.im })
        .collect();
    poles.sort_by(|a, b| b.growth_per_s.total_cmp(&a.growth_per_s));
    poles
}
