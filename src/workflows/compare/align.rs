//! Finds the time shift at which two runs match best.
//!
//! The mismatch is the variance of B − A divided by the sum of their own variances, within the overlap. It is
//! 0 for the same shape whatever the bias, and about 1 for unrelated signals. Fourier transforms give it
//! roughly for every shift, and a search on the samples then refines it.

use std::ops::RangeInclusive;

use super::correlation::{Correlator, Spectrum};
use super::pair::{SignalPair, spans_s};
use crate::recording::Series;
use crate::signals::Signal;

/// The signals that the offset is found from. The others follow from these, or are noisier.
pub const ALIGNING: [Signal; 6] =
    [Signal::X, Signal::Y, Signal::Tension, Signal::Roll, Signal::Pitch, Signal::Length];
const MAX_BINS: usize = 1 << 15;
/// The mismatch above which the signals have no shape in common.
pub const MAX_MISMATCH: f64 = 0.5;
/// The least overlap, as a fraction of the shorter run. A smaller one can match by chance.
const MIN_OVERLAP: f64 = 0.25;
/// The overlap that a shift needs before it is preferred for being near the expected one.
const AMPLE_OVERLAP: f64 = 0.6;
/// The penalty added to the mismatch at zero overlap. It falls linearly to nothing at full overlap.
const OVERLAP_PENALTY: f64 = 0.05;

/// The pairs to find an offset from.
pub fn aligning(pairs: &[SignalPair]) -> Vec<&SignalPair> {
    let preferred: Vec<_> = pairs.iter().filter(|pair| ALIGNING.contains(&pair.signal)).collect();
    if preferred.is_empty() { pairs.iter().collect() } else { preferred }
}

/// How much later events occur on B's clock, within `reach_s` of `expected_s`. Among shifts that fit about
/// equally, such as the periods of an oscillation, the one nearest to `expected_s` wins. Returns `None` if
/// the signals do not determine it.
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
    let is_ample = |shift| coarse.overlap(shift) >= AMPLE_OVERLAP.min(coarse.overlap(best));
    if near != best && is_ample(near) {
        found = Some(refine(near)).filter(|near| near.1 <= 1.2 * found.1 + 1e-6).unwrap_or(found);
    }
    // A ramp fits equally well at any shift, and shifting it would only hide a bias.
    if shifts.contains(&coarse.shift_of(expected_s)) && is_ample(coarse.shift_of(expected_s)) {
        found = Some((expected_s, mismatch(pairs, expected_s)))
            .filter(|stay| stay.1 <= found.1 + 1e-12)
            .unwrap_or(found);
    }
    (found.1 < MAX_MISMATCH).then_some(found.0)
}

/// Whether a mismatch is so close to another that the difference may be noise.
pub fn fits_as_well(mismatch: f64, other: f64) -> bool {
    mismatch <= 4.0 * other + 0.02
}

/// Other shifts that fit about as well as `found_s`, such as the periods of an oscillation. The one nearest
/// to each of `wanted_s` is returned.
pub fn other_shifts_s(pairs: &[&SignalPair], found_s: f64, wanted_s: &[f64]) -> Vec<f64> {
    let Some(coarse) = CoarseSearch::new(pairs) else { return Vec::new() };
    let found = mismatch(pairs, found_s);
    let is_minimum = |shift: &isize| {
        let [before, here, after] = [shift - 1, *shift, shift + 1].map(|shift| coarse.score(shift));
        // Misalignment by one bin raises the score by about its second difference.
        let lowest = here - OVERLAP_PENALTY - (before + after - 2.0 * here).min(MAX_MISMATCH);
        here < MAX_MISMATCH && here < before && here <= after && fits_as_well(lowest, found)
    };
    let minima_s = (1 - coarse.bins..coarse.bins).filter(is_minimum).map(|shift| coarse.shift_s(shift));
    let minima_s: Vec<_> =
        minima_s.filter(|shift_s| (shift_s - found_s).abs() > 2.0 * coarse.bin_s).collect();
    let nearest =
        |to_s: &f64| minima_s.iter().copied().min_by(|a, b| (a - to_s).abs().total_cmp(&(b - to_s).abs()));
    let mut shifts_s: Vec<_> = wanted_s.iter().filter_map(nearest).collect();
    shifts_s.sort_by(f64::total_cmp);
    shifts_s.dedup();
    let refined_s = shifts_s
        .into_iter()
        .map(|shift_s| minimise(|shift_s| mismatch(pairs, shift_s), shift_s, 1.5 * coarse.bin_s));
    refined_s.filter(|shift_s| fits_as_well(mismatch(pairs, *shift_s), found)).collect()
}

/// Roughly the smallest change that matters in a signal. Scaling by it lets signals of different units be
/// summed, and gives little weight to one that is only noise.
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
    /// The variance of B − A, and the sum of A's and B's variances.
    fn variances(self) -> [f64; 2] {
        if self.count < 1.5 {
            return [0.0; 2];
        }
        let (a, b) = (self.a / self.count, self.b / self.count);
        let total = self.squares / self.count - a * a - b * b;
        [total - 2.0 * (self.products / self.count - a * b), total]
    }
}

/// A series' first value. It is subtracted before summing, so that a large constant does not cost precision.
fn first_value(series: &Series) -> f64 {
    series.samples().next().map_or(0.0, |[_, value]| value)
}

fn ratio([residual, total]: [f64; 2]) -> f64 {
    if total > 1e-6 { residual.max(0.0) / total } else { 1.0 }
}

fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

pub fn mismatch(pairs: &[&SignalPair], shift_s: f64) -> f64 {
    let variances = |pair: &&SignalPair| {
        let (origin, per_step) = (first_value(&pair.a), 1.0 / resolution(pair));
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

/// The mismatch at every shift of a whole number of bins.
struct CoarseSearch {
    bin_s: f64,
    /// The shift at which both runs start together.
    starts_s: f64,
    bins: isize,
    /// The score at each shift from `-bins` to `bins`. It is infinite where the runs overlap too little.
    scores: Vec<f64>,
    /// The fraction of the shorter run that overlaps at each shift.
    overlaps: Vec<f64>,
}

impl CoarseSearch {
    fn new(pairs: &[&SignalPair]) -> Option<Self> {
        let [a_s, b_s] = spans_s(pairs.iter().copied())?;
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
        let overlaps = sums.iter().map(|(_, overlap)| *overlap).collect();
        let scores = sums.into_iter().map(score).collect();
        Some(Self { bin_s, starts_s: b_s[0] - a_s[0], bins, scores, overlaps })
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

    fn overlap(&self, shift: isize) -> f64 {
        self.overlaps[(shift + self.bins) as usize]
    }

    /// Descends from `shift` to the nearest local minimum.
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
        let origin = first_value(series);
        for [t_s, value] in series.samples() {
            let (sum, count) = &mut bins[bin_of(t_s)];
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
