//! A time series of one signal, which may have gaps.

use std::sync::Arc;

use super::column::Column;
use crate::signals::Signal;

/// An interval longer than this many typical steps is a gap. So one lost sample is not a gap, but two are.
const GAP_STEPS: f64 = 2.5;
/// The tolerance within which two times are equal.
const SAME_S: f64 = 1e-6;

/// Roughly the most steps that are sampled to find the typical one.
const MAX_SAMPLED_STEPS: usize = 100_000;

/// `value` minus `reference`. For yaw, this is the shorter way round.
pub fn difference(signal: Signal, value: f64, reference: f64) -> f64 {
    let by = value - reference;
    if signal == Signal::Yaw { by - 360.0 * (by / 360.0).round() } else { by }
}

/// The finite values of a column, at strictly increasing times. It is never empty, and is cheap to clone.
#[derive(Debug, Clone)]
pub struct Series {
    times_s: Arc<Vec<f64>>,
    values: Arc<Column>,
    /// A mask of the rows that are included, or `None` for all of them.
    kept: Option<Arc<Vec<bool>>>,
    span_s: [f64; 2],
    step_s: f64,
}

impl Series {
    pub(super) fn new(times_s: Arc<Vec<f64>>, values: Arc<Column>) -> Option<Self> {
        let series = Self { times_s, values, kept: None, span_s: [0.0; 2], step_s: 0.0 }.with_span()?;
        // A sample of the steps is enough. An odd stride avoids aliasing with an alternating pattern.
        let stride = (series.times_s.len() / MAX_SAMPLED_STEPS) | 1;
        let mut steps_s: Vec<_> =
            series.steps_s().step_by(stride).map(|[from_s, to_s]| to_s - from_s).collect();
        // Use the upper quartile, so that a log written in bursts is not all gaps.
        let rank = steps_s.len().saturating_sub(1) * 3 / 4;
        let step_s =
            if steps_s.is_empty() { 0.0 } else { *steps_s.select_nth_unstable_by(rank, f64::total_cmp).1 };
        Some(Self { step_s, ..series })
    }

    fn with_span(self) -> Option<Self> {
        let span_s = [self.samples().next()?[0], self.samples().next_back()?[0]];
        Some(Self { span_s, ..self })
    }

    /// The samples at the times that `keep` accepts. It is called in order of time.
    pub fn keeping(&self, mut keep: impl FnMut(f64) -> bool) -> Option<Self> {
        let kept = (0..self.times_s.len()).map(|row| self.sample(row).is_some_and(|[t_s, _]| keep(t_s)));
        Self { kept: Some(Arc::new(kept.collect())), ..self.clone() }.with_span()
    }

    /// Unwraps an angle in degrees, removing jumps of a whole turn.
    pub fn unwrapped(self) -> Self {
        let mut previous_deg = None;
        let unwrap = |row| {
            let Some([_, angle_deg]) = self.sample(row) else { return f64::NAN };
            let from_deg = previous_deg.unwrap_or(angle_deg);
            *previous_deg.insert(from_deg + difference(Signal::Yaw, angle_deg, from_deg))
        };
        Self { values: Arc::new((0..self.times_s.len()).map(unwrap).collect()), ..self }
    }

    fn sample(&self, row: usize) -> Option<[f64; 2]> {
        let value = self.values.get(row);
        (value.is_finite() && self.kept.as_ref().is_none_or(|kept| kept[row]))
            .then(|| [self.times_s[row], value])
    }

    /// The samples, as `[t_s, value]`.
    pub fn samples(&self) -> impl DoubleEndedIterator<Item = [f64; 2]> {
        (0..self.times_s.len()).filter_map(|row| self.sample(row))
    }

    /// The times of each pair of consecutive samples.
    fn steps_s(&self) -> impl Iterator<Item = [f64; 2]> {
        let mut last_s = None;
        self.samples().filter_map(move |[t_s, _]| Some([last_s.replace(t_s)?, t_s]))
    }

    /// The typical interval between two samples.
    pub fn step_s(&self) -> f64 {
        self.step_s
    }

    pub fn span_s(&self) -> [f64; 2] {
        self.span_s
    }

    pub fn is_gap(&self, from_s: f64, to_s: f64) -> bool {
        to_s - from_s > GAP_STEPS * self.step_s
    }

    /// The length of the series' span, excluding its gaps.
    pub fn covered_s(&self) -> f64 {
        let steps_s = self.steps_s().filter(|[from_s, to_s]| !self.is_gap(*from_s, *to_s));
        steps_s.fold(0.0, |sum_s, [from_s, to_s]| sum_s + (to_s - from_s))
    }

    /// The samples, with a NaN inserted in each gap.
    pub fn with_breaks(&self) -> impl Iterator<Item = [f64; 2]> {
        let mut last_s = self.span_s[0];
        self.samples().flat_map(move |[t_s, value]| {
            let from_s = std::mem::replace(&mut last_s, t_s);
            self.is_gap(from_s, t_s)
                .then_some([(from_s + t_s) / 2.0, f64::NAN])
                .into_iter()
                .chain([[t_s, value]])
        })
    }

    /// The value at a time, by linear interpolation. It is `None` in a gap and beyond the ends.
    pub fn at(&self, t_s: f64) -> Option<f64> {
        let next = self.times_s.partition_point(|own_s| *own_s < t_s - SAME_S);
        let is_near = |row: &usize| !self.is_gap(0.0, (self.times_s[*row] - t_s).abs() - SAME_S);
        let before = (0..next).rev().take_while(is_near).find_map(|row| self.sample(row));
        let after = (next..self.times_s.len()).take_while(is_near).find_map(|row| self.sample(row));
        self.between(before, after, t_s)
    }

    /// Like [`Self::at`], in constant time, for times that never decrease.
    pub fn cursor(&self) -> impl FnMut(f64) -> Option<f64> {
        let mut samples = self.samples();
        let (mut before, mut after) = (None, samples.next());
        move |t_s| {
            while after.is_some_and(|[own_s, _]| own_s < t_s - SAME_S) {
                (before, after) = (after, samples.next());
            }
            self.between(before, after, t_s)
        }
    }

    /// A bound on the error of linear interpolation, estimated from the signal's curvature at the
    /// neighbouring samples. The returned function takes times that never decrease.
    pub fn bend_cursor(&self) -> impl FnMut(f64) -> f64 {
        let mut samples = self.samples();
        let mut near = [None, None, samples.next(), samples.next()];
        move |t_s| {
            while near[2].is_some_and(|[own_s, _]| own_s < t_s - SAME_S) {
                near = [near[1], near[2], near[3], samples.next()];
            }
            let slope = |from: usize| {
                let ([from_s, from], [to_s, to]) = (near[from]?, near[from + 1]?);
                Some((to - from) / (to_s - from_s))
            };
            let bend = |from: usize| Some((slope(from + 1)? - slope(from)?).abs());
            let nearest_s =
                near[1..3].iter().flatten().map(|[own_s, _]| (own_s - t_s).abs()).fold(self.step_s, f64::min);
            bend(0).unwrap_or(0.0).max(bend(1).unwrap_or(0.0)) * 2.0 * nearest_s
        }
    }

    fn between(&self, before: Option<[f64; 2]>, after: Option<[f64; 2]>, t_s: f64) -> Option<f64> {
        let [to_s, to] = after?;
        if to_s - t_s <= SAME_S {
            return Some(to);
        }
        let [from_s, from] = before?;
        (!self.is_gap(from_s, to_s)).then(|| from + (to - from) * (t_s - from_s) / (to_s - from_s))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(samples: impl IntoIterator<Item = [f64; 2]>) -> Series {
        let (times_s, values): (Vec<_>, Vec<_>) =
            samples.into_iter().map(|[t_s, value]| (t_s, value)).unzip();
        Series::new(times_s.into(), Arc::new(values.into_iter().collect())).unwrap()
    }

    #[test]
    fn it_interpolates_between_samples_and_never_across_a_gap() {
        let series = series((0..20).chain(30..40).map(f64::from).map(|t_s| [t_s, 2.0 * t_s]));
        let times_s = [-0.5, 0.0, 3.25, 19.0, 19.5, 29.9, 30.0, 39.0, 39.1];
        let expected = [None, Some(0.0), Some(6.5), Some(38.0), None, None, Some(60.0), Some(78.0), None];
        assert_eq!(times_s.map(|t_s| series.at(t_s)), expected);
        assert_eq!(times_s.map(series.cursor()), expected);
        assert_eq!(series.covered_s(), 28.0);
    }

    #[test]
    fn an_angle_is_interpolated_the_short_way_round() {
        assert_eq!(series([[0.0, 179.0], [1.0, -179.0]]).unwrapped().at(0.5), Some(180.0));
    }
}
