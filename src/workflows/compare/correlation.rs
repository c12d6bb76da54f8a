//! Cross-correlation at every shift at once, by Fourier transforms.

use std::sync::Arc;

use realfft::num_complex::Complex;
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};

pub type Spectrum = Vec<Complex<f64>>;

/// The pair of transforms that correlate sequences of one length.
pub struct Correlator {
    forward: Arc<dyn RealToComplex<f64>>,
    inverse: Arc<dyn ComplexToReal<f64>>,
}

impl Correlator {
    /// Plans the transforms for two sequences of up to `length` each.
    pub fn new(length: usize) -> Self {
        let (size, mut planner) = ((2 * length).next_power_of_two().max(2), RealFftPlanner::new());
        Self { forward: planner.plan_fft_forward(size), inverse: planner.plan_fft_inverse(size) }
    }

    #[expect(clippy::expect_used, reason = "it fails only for buffers of another length")]
    pub fn spectrum(&self, values: impl Iterator<Item = f64>) -> Spectrum {
        let mut padded: Vec<_> = values.chain(std::iter::repeat(0.0)).take(self.forward.len()).collect();
        let mut spectrum = self.forward.make_output_vec();
        self.forward.process(&mut padded, &mut spectrum).expect("both buffers have the planned length");
        spectrum
    }

    /// The sum over `i` of `a[i] * b[i + shift]`, as a function of the shift.
    pub fn correlation(&self, a: &Spectrum, b: &Spectrum) -> impl Fn(isize) -> f64 + use<> {
        let mut product: Spectrum = a.iter().zip(b).map(|(a, b)| a.conj() * b).collect();
        let mut sums = self.inverse.make_output_vec();
        // Values that overflowed make the transform fail, and then no shift fits.
        if self.inverse.process(&mut product, &mut sums).is_err() {
            sums.fill(f64::NAN);
        }
        move |shift| sums[shift.rem_euclid(sums.len() as isize) as usize] / sums.len() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_the_sums_written_out() {
        let correlator = Correlator::new(3);
        let [a, b] = [[1.0, 2.0, 3.0], [0.0, 1.0, 0.5]].map(|values| correlator.spectrum(values.into_iter()));
        let correlation = correlator.correlation(&a, &b);
        for (shift, sum) in (-2..).zip([0.0, 3.0, 3.5, 2.0, 0.5]) {
            assert!((correlation(shift) - sum).abs() < 1e-12, "{shift}");
        }
    }
}
