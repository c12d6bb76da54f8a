//! Polynomials in s, for transfer functions.

use std::ops::{Add, Mul};

use arrayvec::ArrayVec;
use nalgebra::DMatrix;

use super::poles::{Pole, poles_of};

const MAX_TERMS: usize = 12;

/// A polynomial, as its coefficients from the constant term up.
#[derive(Debug, Clone, PartialEq)]
pub struct Polynomial(ArrayVec<f64, MAX_TERMS>);

impl Polynomial {
    pub fn new(coefficients: &[f64]) -> Self {
        Self(coefficients.iter().copied().collect())
    }

    /// The third-order Padé approximation of a delay is `pade(-delay) / pade(delay)`.
    pub fn pade(delay_s: f64) -> Self {
        Self::new(&[1.0, delay_s / 2.0, delay_s.powi(2) / 10.0, delay_s.powi(3) / 120.0])
    }

    pub fn roots(&self) -> Vec<Pole> {
        let degree = self.0.len() - 1;
        let companion = DMatrix::from_fn(degree, degree, |row, column| match row {
            0 => -self.0[degree - 1 - column] / self.0[degree],
            _ => f64::from(row == column + 1),
        });
        poles_of(companion, |root| root)
    }

    /// Whether every root lies left of −`decay_per_s`: Routh's test on the shifted polynomial.
    pub fn decays_faster_than(&self, decay_per_s: f64) -> bool {
        // Loops of a fixed length are unrolled. The padding with zeros changes no result.
        let mut terms: [f64; MAX_TERMS] = std::array::from_fn(|power| *self.0.get(power).unwrap_or(&0.0));
        for lowest in 0..MAX_TERMS - 1 {
            for power in (lowest..MAX_TERMS - 1).rev() {
                terms[power] -= decay_per_s * terms[power + 1];
            }
        }
        // Each pass removes the leading term, leaving the next two rows of Routh's table interleaved.
        for top in (1..MAX_TERMS).rev() {
            if top >= self.0.len() {
                continue;
            }
            if terms[top - 1].is_nan() || terms[top - 1] <= 0.0 {
                return false;
            }
            let ratio = terms[top] / terms[top - 1];
            for pair in 1..top.div_ceil(2) {
                let power = top - 2 * pair;
                terms[power] -= ratio * terms[power - 1];
            }
        }
        true
    }
}

impl Mul<&Self> for Polynomial {
    type Output = Self;

    fn mul(self, other: &Self) -> Self {
        let mut product = Self((1..self.0.len() + other.0.len()).map(|_| 0.0).collect());
        for (i, left) in self.0.iter().enumerate() {
            for (j, right) in other.0.iter().enumerate() {
                product.0[i + j] += left * right;
            }
        }
        product
    }
}

impl Add<&Self> for Polynomial {
    type Output = Self;

    fn add(self, other: &Self) -> Self {
        let term = |polynomial: &Self, power: usize| polynomial.0.get(power).copied().unwrap_or(0.0);
        Self(
            (0..self.0.len().max(other.0.len()))
                .map(|power| term(&self, power) + term(other, power))
                .collect(),
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn both_methods_find_the_slowest_of_known_roots(pairs in prop::collection::vec((-1.0..20.0_f64, 0.5..30.0_f64), 1..5), real in 0.0..20.0_f64) {
            let polynomial = pairs.iter().fold(Polynomial::new(&[real, 1.0]), |product, (decay, frequency)| {
                product * &Polynomial::new(&[decay * decay + frequency * frequency, 2.0 * decay, 1.0])
            });
            let slowest = pairs.iter().map(|pair| pair.0).fold(real, f64::min);
            prop_assert!(polynomial.decays_faster_than(slowest - 1e-4));
            prop_assert!(!polynomial.decays_faster_than(slowest + 1e-4));
            prop_assert!((polynomial.roots()[0].growth_per_s + slowest).abs() < 1e-6);
        }
    }
}
