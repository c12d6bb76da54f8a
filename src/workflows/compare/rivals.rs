//! Prevents an estimated offset from hiding a difference.
//!
//! The search for an offset minimises the difference, so it favours one that moves a jerk out of the overlap,
//! or that is biased toward it. Runs therefore pass only if they also pass at the rival offsets, which fit
//! the rest of the data about as well.

use super::align::{MAX_MISMATCH, aligning, best_shift_s, fits_as_well, mismatch, other_shifts_s};
use super::pair::{SignalPair, spans_s};
use super::residuals::Quantity;
use super::tolerances::{Tolerance, Tolerances};

/// Runs whose lengths have at least this ratio probably cover the same stretch of time.
const SAME_LENGTH: f64 = 0.9;
/// The least fraction of the shared part that must overlap at a rival offset for it to be judged.
const MIN_EVIDENCE: f64 = 0.1;
/// How many periods of a repeating signal are tried on each side of the estimated offset.
const MAX_REPETITIONS: i32 = 20;

/// A rival offset at which the runs differ, if they agree at `found_s`.
pub fn revealing_offset_s(pairs: &[SignalPair], found_s: f64, tolerances: &Tolerances) -> Option<f64> {
    let rivals = Rivals { pairs, found_s, tolerances };
    if rivals.differ(pairs, found_s) {
        return None;
    }
    let reveals = |offset_s: &f64| *offset_s != found_s && rivals.differ(pairs, *offset_s);
    rivals.covering_more_s().into_iter().find(reveals).or_else(|| rivals.unbiased_offset_s().filter(reveals))
}

struct Rivals<'a> {
    pairs: &'a [SignalPair],
    found_s: f64,
    tolerances: &'a Tolerances,
}

impl Rivals<'_> {
    fn judged<'p>(&self, pairs: &'p [SignalPair]) -> Vec<(Quantity<'p>, Tolerance)> {
        let with_tolerance = |quantity: Quantity<'p>| Some((quantity, self.tolerances.of(&quantity.name())?));
        Quantity::all(pairs).into_iter().filter_map(with_tolerance).collect()
    }

    fn differ(&self, pairs: &[SignalPair], offset_s: f64) -> bool {
        self.judged(pairs).into_iter().any(|(quantity, tolerance)| {
            quantity.exceedance(offset_s, tolerance).is_some_and(|found| found.outside > tolerance.outliers)
        })
    }

    /// The offsets that also fit the shared part, and include data that the estimated offset leaves out.
    fn covering_more_s(&self) -> Vec<f64> {
        let preferred = aligning(self.pairs);
        let judged: Vec<_> =
            self.judged(self.pairs).iter().flat_map(|(quantity, _)| quantity.pairs().to_vec()).collect();
        let is_needed =
            |pair: &&SignalPair| preferred.iter().chain(&judged).any(|other| other.signal == pair.signal);
        let (whole, shared): (Vec<_>, Vec<_>) = self
            .pairs
            .iter()
            .filter(is_needed)
            .filter_map(|pair| Some((pair.clone(), pair.shared(self.found_s)?)))
            .unzip();
        let count = |pairs: &[SignalPair]| {
            pairs.iter().map(|pair| pair.a.samples().count() + pair.b.samples().count()).sum::<usize>()
        };
        let Some([a_s, b_s]) = spans_s(&whole).filter(|_| count(&shared) < count(&whole)) else {
            return Vec::new();
        };

        let (a_length_s, b_length_s) = (a_s[1] - a_s[0], b_s[1] - b_s[0]);
        let shorter_s = a_length_s.min(b_length_s);
        let is_same_length = shorter_s >= SAME_LENGTH * a_length_s.max(b_length_s);
        // The obvious offsets: the clocks agree, the runs start together, or they end together.
        let plain_s = [0.0, b_s[0] - a_s[0], b_s[1] - a_s[1]];
        let fits = |offset_s: &f64| {
            self.fits(&shared, *offset_s, is_same_length) || self.fits_elsewhere(&shared, *offset_s)
        };
        let mut offsets_s: Vec<_> = plain_s.into_iter().filter(fits).collect();

        let reach_s = shorter_s / 2.0;
        let wanted_s = [&plain_s[..], &[self.found_s - reach_s, self.found_s + reach_s]].concat();
        let mut repeating_s = Vec::new();
        // Take only one run in full at a time, since the difference spoils any fit to the run that contains
        // it.
        for (a_from, b_from) in [(&whole, &shared), (&shared, &whole)] {
            let mixed = a_from.iter().zip(b_from).map(|(a, b)| SignalPair { b: b.b.clone(), ..a.clone() });
            repeating_s.extend(other_shifts_s(
                &aligning(&mixed.collect::<Vec<_>>()),
                self.found_s,
                &wanted_s,
            ));
        }
        // A signal that repeats probably also repeats beyond the shared part.
        let strides_s = repeating_s.iter().map(|offset_s| (offset_s - self.found_s).abs());
        let stride_s = strides_s.min_by(|a, b| (a - reach_s).abs().total_cmp(&(b - reach_s).abs()));
        let further_s = stride_s.into_iter().flat_map(|stride_s| {
            (-MAX_REPETITIONS..=MAX_REPETITIONS).map(move |count| self.found_s + f64::from(count) * stride_s)
        });
        let mut further_s: Vec<_> =
            further_s.filter(|offset_s| (b_s[0] - a_s[1]..b_s[1] - a_s[0]).contains(offset_s)).collect();
        for rivals_s in [&mut repeating_s, &mut further_s] {
            rivals_s.sort_by(|a, b| (a - plain_s[1]).abs().total_cmp(&(b - plain_s[1]).abs()));
            offsets_s.extend(rivals_s.iter().map(|offset_s| (offset_s * 1e5).round() / 1e5 + 0.0));
        }
        offsets_s
    }

    /// Whether the shared part agrees at this offset too. Runs of different lengths must also match in shape
    /// there, or a log that began late would be compared with the start that it missed.
    fn fits(&self, shared: &[SignalPair], offset_s: f64, is_same_length: bool) -> bool {
        let count = |offset_s| shared.iter().map(|pair| pair.matched(offset_s).count()).sum::<usize>() as f64;
        let [here, found] = [offset_s, self.found_s].map(|offset_s| mismatch(&aligning(shared), offset_s));
        count(offset_s) > MIN_EVIDENCE * count(self.found_s)
            && (is_same_length || fits_as_well(here, found))
            && !self.differ(shared, offset_s)
    }

    /// Whether the runs have the same shape at this offset, except for one short stretch that the estimated
    /// offset leaves out of one of them.
    fn fits_elsewhere(&self, shared: &[SignalPair], offset_s: f64) -> bool {
        let Some(([from_s, to_s], [a_s, b_s])) = self.difference_s(offset_s).zip(spans_s(shared)) else {
            return false;
        };
        let is_outside =
            |[start_s, end_s]: [f64; 2], shift_s: f64| to_s + shift_s < start_s || from_s + shift_s > end_s;
        if !is_outside(a_s, 0.0) && !is_outside(b_s, offset_s) {
            return false;
        }
        let here = mismatch(&aligning(&self.without_difference(offset_s)), offset_s);
        here < MAX_MISMATCH && fits_as_well(here, mismatch(&aligning(self.pairs), self.found_s))
    }

    /// The offset estimated without the differing stretch, which may have biased the first estimate.
    fn unbiased_offset_s(&self) -> Option<f64> {
        best_shift_s(&aligning(&self.without_difference(self.found_s)), self.found_s, 1.0)
    }

    /// The span on A's clock in which the residuals exceed half of a tolerance, at this offset.
    fn difference_s(&self, offset_s: f64) -> Option<[f64; 2]> {
        let near = self.judged(self.pairs).into_iter().flat_map(|(quantity, tolerance)| {
            let residuals = quantity.residuals(offset_s);
            residuals.filter(move |residual| residual.value.abs() > tolerance.at(residual.reference) / 2.0)
        });
        near.map(|residual| [residual.t_s; 2]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])
    }

    /// The overlap at this offset, without the differing stretch. It is empty if there is no such stretch, or
    /// if that is most of the overlap.
    fn without_difference(&self, offset_s: f64) -> Vec<SignalPair> {
        let near_s = self.difference_s(offset_s);
        let rest = aligning(self.pairs).into_iter().filter_map(|pair| {
            let ([from_s, to_s], pair) = (near_s?, pair.shared(offset_s)?);
            let margin_s = pair.a.step_s().max(pair.b.step_s());
            let a = pair.a.keeping(|t_s| !(from_s - margin_s..=to_s + margin_s).contains(&t_s))?;
            (a.covered_s() > pair.a.covered_s() / 2.0).then_some(SignalPair { a, ..pair })
        });
        rest.collect()
    }
}
