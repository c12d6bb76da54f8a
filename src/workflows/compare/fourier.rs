//! Cross-correlation at every shift at once.

use std::f64::consts::TAU;

use nalgebra::Complex;

pub type Spectrum = Vec<Complex<f64>>;

pub struct Fourier {
    size: usize,
    roots: Spectrum,
}

impl Fourier {
    /// For two sequences of up to `length` each.
    pub fn new(length: usize) -> Self {
        let size = (2 * length).next_power_of_two().max(2);
        let angles = (0..size / 2).map(|index| -TAU * index as f64 / size as f64);
        Self { size, roots: angles.map(|angle| Complex::new(angle.cos(), angle.sin())).collect() }
    }

    pub fn spectrum(&self, values: impl Iterator<Item = f64>) -> Spectrum {
        let mut spectrum: Spectrum = values.map(Complex::from).collect();
        spectrum.resize(self.size, Complex::default());
        self.transform(&mut spectrum);
        spectrum
    }

    /// The sum over i of a[i] b[i + shift], as a function of the shift.
    pub fn correlation(&self, a: &Spectrum, b: &Spectrum) -> impl Fn(isize) -> f64 + use<> {
        // The forward transform of a conjugate is the conjugate of the inverse, and the result is real.
        let mut sums: Spectrum = a.iter().zip(b).map(|(a, b)| a * b.conj()).collect();
        self.transform(&mut sums);
        let size = self.size;
        move |shift| sums[shift.rem_euclid(size as isize) as usize].re / size as f64
    }

    /// Radix 2, in place.
    fn transform(&self, data: &mut [Complex<f64>]) {
        for index in 0..self.size {
            let mirror = index.reverse_bits() >> (usize::BITS - self.size.ilog2());
            if index < mirror {
                data.swap(index, mirror);
            }
        }
        for half in (0..self.size.ilog2()).map(|level| 1 << level) {
            for block in data.chunks_exact_mut(2 * half) {
                let (evens, odds) = block.split_at_mut(half);
                for ((even, odd), root) in
                    evens.iter_mut().zip(odds).zip(self.roots.iter().step_by(self.size / (2 * half)))
                {
                    let turned = *odd * root;
                    (*even, *odd) = (*even + turned, *even - turned);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_matches_the_sums_written_out() {
        let fourier = Fourier::new(3);
        let [a, b] = [[1.0, 2.0, 3.0], [0.0, 1.0, 0.5]].map(|values| fourier.spectrum(values.into_iter()));
        let correlation = fourier.correlation(&a, &b);
        for (shift, sum) in (-2..).zip([0.0, 3.0, 3.5, 2.0, 0.5]) {
            assert!((correlation(shift) - sum).abs() < 1e-12, "{shift}");
        }
    }
}
