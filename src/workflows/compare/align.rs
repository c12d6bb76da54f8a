//! Finds the shift in time at which two runs look most alike.
//!
//! The mismatch is the variance of B − A over the sum of their own variances, within the overlap.
//! It is 0 for the same shape whatever the bias, and about 1 for unrelated signals. Fourier
//! transforms give it roughly for every shift, and a search on the samples then refines it.

use std::ops::RangeInclusive;

use super::correlation::{Correlator, Spectrum};
use super::pair::SignalPair;
use crate::recording::Series;

const MAX_BINS: usize = 1 << 15;
/// Above this, the signals have no shape in common.
const MAX_MISMATCH: f64 = 0.5;
/// A sliver of overlap can match by chance.
const MIN_OVERLAP: f64 = 0.25;
/// Added to the mismatch of a shift that leaves nothing overlapping, and less for more overlap.
const OVERLAP_PENALTY: f64 = 0.05;

/// How much later things happen on B's clock, within `reach_s` of `expected_s`. Of shifts that fit
/// about equally, as the periods of a ring do, it takes the one nearest to that. `None` if the
/// signals do not tell.
pub fn best_shift_s(pairs: &[&SignalPair], expected_s: f64, reach_s: f64) -> Option<f64> {
    let coarse = CoarseSearch::new(pairs)?;
    let shifts = coarse.shifts(expected_s - reach_s, expected_s + reach_s);
    let best = shifts.clone().min_by(|a, b| coarse.score(*a).total_cmp(&coarse.score(*b)))?;
    let near = coarse.descend(coarse.shift_of(expected_s).clamp(*shifts.start(), *shifts.end()), &shifts);
    let refine = |shift| {
        let shift_s = minimise(|shift_s| mismatch(pairs, shift_s), coarse.shift_s(shift), 1.5 * coarse.bin_s);
        (shift_s, mismatch(pairs, shift_s))
    };
    let mut found = Some(best).filter(|best| coarse.score(*best) < 1.0).map(refine)?;
    if near != best && coarse.score(near).is_finite() {
        found = Some(refine(near)).filter(|near| near.1 <= 1.2 * found.1 + 1e-6).unwrap_or(found);
    }
    // A ramp fits as well at any shift, and the shift would only hide a bias.
    if shifts.contains(&coarse.shift_of(expected_s)) && coarse.score(coarse.shift_of(expected_s)).is_finite()
    {
        found = Some((expected_s, mismatch(pairs, expected_s)))
            .filter(|stay| stay.1 <= found.1 + 1e-12)
            .unwrap_or(found);
    }
    (found.1 < MAX_MISMATCH).then_some(found.0)
}

/// Roughly the smallest change that matters, so that signals of different units can be added up, and
/// one that is only noise counts for little.
fn resolution(pair: &SignalPair) -> f64 {
    match pair.signal.unit() {
        "°" => 0.2,
        "N" => 0.01,
        _ => 0.002,
    }
}

/// Sums over the overlap, in units of [`resolution`].
#[derive(Debug, Clone, Copy, Default)]
struct OverlapSums {
    count: f64,
    a: f64,
    b: f64,
    squares: f64,
    products: f64,
}

impl OverlapSums {
    /// The variance of B − A, and the sum of A's and B's.
    fn variances(self) -> [f64; 2] {
        if self.count < 1.5 {
            return [0.0; 2];
        }
        let (a, b) = (self.a / self.count, self.b / self.count);
        let total = self.squares / self.count - a * a - b * b;
        [total - 2.0 * (self.products / self.count - a * b), total]
    }
}

fn ratio([residual, total]: [f64; 2]) -> f64 {
    if total > 1e-6 { residual.max(0.0) / total } else { 1.0 }
}

fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

fn mismatch(pairs: &[&SignalPair], shift_s: f64) -> f64 {
    let variances = |pair: &&SignalPair| {
        let (origin, per_step) = (pair.a.samples()[0][1], 1.0 / resolution(pair));
        let sums = pair.matched(shift_s).fold(OverlapSums::default(), |sums, matched| {
            let [a, b] = [matched.a, matched.a + matched.residual].map(|value| (value - origin) * per_step);
            OverlapSums {
                count: sums.count + 1.0,
                a: sums.a + a,
                b: sums.b + b,
                squares: sums.squares + a * a + b * b,
                products: sums.products + a * b,
            }
        });
        sums.variances()
    };
    ratio(pairs.iter().map(variances).fold([0.0; 2], add))
}

/// Golden-section search, to 10 µs.
fn minimise(cost: impl Fn(f64) -> f64, middle_s: f64, reach_s: f64) -> f64 {
    const GOLDEN: f64 = 0.381_966_011_250_105;
    let (mut near_s, mut far_s) = (-reach_s, reach_s);
    let mut best_s = near_s + GOLDEN * (far_s - near_s);
    let mut best = cost(middle_s + best_s);
    while (far_s - near_s).abs() > 2e-6_f64.max(reach_s * 1e-9) {
        let trial_s = best_s + GOLDEN * (far_s - best_s);
        let trial = cost(middle_s + trial_s);
        if trial < best {
            (near_s, best_s, best) = (best_s, trial_s, trial);
        } else {
            (near_s, far_s) = (trial_s, near_s);
        }
    }
    ((middle_s + best_s) * 1e5).round() / 1e5 + 0.0
}

/// The mismatch at each whole number of bins.
struct CoarseSearch {
    bin_s: f64,
    /// The shift at which both runs start together.
    starts_s: f64,
    bins: isize,
    /// From `-bins` to `bins`; infinite where the runs overlap too little.
    scores: Vec<f64>,
}

impl CoarseSearch {
    fn new(pairs: &[&SignalPair]) -> Option<Self> {
        let union = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let a_s = pairs.iter().map(|pair| pair.a.span_s()).reduce(union)?;
        let b_s = pairs.iter().map(|pair| pair.b.span_s()).reduce(union)?;
        let longest_s = (a_s[1] - a_s[0]).max(b_s[1] - b_s[0]);
        let step_s =
            pairs.iter().map(|pair| pair.a.step_s().max(pair.b.step_s())).fold(f64::INFINITY, f64::min);
        let bin_s = Some(step_s.max(longest_s / (MAX_BINS - 2) as f64)).filter(|bin_s| *bin_s > 0.0)?;
        let bins = (longest_s / bin_s) as isize + 2;
        let correlator = Correlator::new(bins as usize);

        let mut sums = vec![([0.0; 2], 0.0_f64); 2 * bins as usize + 1];
        for pair in pairs {
            let bin =
                |series, start_s| BinnedSpectra::new(series, start_s, bin_s, resolution(pair), &correlator);
            let (a, b) = (bin(&pair.a, a_s[0]), bin(&pair.b, b_s[0]));
            let [count, sum_a, sum_b, squares_a, squares_b, products] =
                [(0, 0), (1, 0), (0, 1), (2, 0), (0, 2), (1, 1)]
                    .map(|(i, j)| correlator.correlation(&a.powers[i], &b.powers[j]));
            for (shift, (variances, overlap)) in (-bins..).zip(&mut sums) {
                let squares = squares_a(shift) + squares_b(shift);
                let moments = OverlapSums {
                    count: count(shift),
                    a: sum_a(shift),
                    b: sum_b(shift),
                    squares,
                    products: products(shift),
                };
                *variances = add(*variances, moments.variances());
                *overlap = overlap.max(moments.count / a.filled.min(b.filled));
            }
        }
        let score = |(variances, overlap)| match overlap >= MIN_OVERLAP {
            true => ratio(variances) + OVERLAP_PENALTY * (1.0 - overlap),
            false => f64::INFINITY,
        };
        Some(Self { bin_s, starts_s: b_s[0] - a_s[0], bins, scores: sums.into_iter().map(score).collect() })
    }

    fn shift_s(&self, shift: isize) -> f64 {
        self.starts_s + shift as f64 * self.bin_s
    }

    fn shift_of(&self, shift_s: f64) -> isize {
        ((shift_s - self.starts_s) / self.bin_s).round() as isize
    }

    fn shifts(&self, from_s: f64, to_s: f64) -> RangeInclusive<isize> {
        self.shift_of(from_s).max(-self.bins)..=self.shift_of(to_s).min(self.bins)
    }

    fn score(&self, shift: isize) -> f64 {
        self.scores[(shift + self.bins) as usize]
    }

    /// Downhill to the nearest minimum.
    fn descend(&self, mut shift: isize, shifts: &RangeInclusive<isize>) -> isize {
        let lower = |shift: isize| {
            let neighbours = [shift - 1, shift + 1].into_iter().filter(|next| shifts.contains(next));
            neighbours
                .min_by(|a, b| self.score(*a).total_cmp(&self.score(*b)))
                .filter(|next| self.score(*next) < self.score(shift))
        };
        while let Some(next) = lower(shift) {
            shift = next;
        }
        shift
    }
}

/// The spectra of a signal's mean in each bin, to the powers 0, 1 and 2. Empty bins are zero in all.
struct BinnedSpectra {
    powers: [Spectrum; 3],
    filled: f64,
}

impl BinnedSpectra {
    fn new(series: &Series, start_s: f64, bin_s: f64, resolution: f64, correlator: &Correlator) -> Self {
        let bin_of = |t_s: f64| ((t_s - start_s) / bin_s).round() as usize;
        let mut bins = vec![(0.0, 0.0); bin_of(series.span_s()[1]) + 1];
        let origin = series.samples()[0][1];
        for [t_s, value] in series.samples() {
            let (sum, count) = &mut bins[bin_of(*t_s)];
            *sum += (value - origin) / resolution;
            *count += 1.0;
        }
        let power = |power| {
            bins.iter().map(
                move |(sum, count): &(f64, f64)| if *count > 0.0 { (sum / count).powi(power) } else { 0.0 },
            )
        };
        Self {
            filled: power(0).sum(),
            powers: [0, 1, 2].map(|exponent| correlator.spectrum(power(exponent))),
        }
    }
}
