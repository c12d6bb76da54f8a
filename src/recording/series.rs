//! One signal against time, which knows its own gaps.

use crate::signals::Signal;

/// Two samples farther apart than this many usual steps have a gap between them. One lost sample
/// is no gap; two are.
const GAP_STEPS: f64 = 2.5;
/// Times closer than this are the same time.
const SAME_S: f64 = 1e-6;

/// `value` less `reference`; for yaw, the short way round.
pub fn difference(signal: Signal, value: f64, reference: f64) -> f64 {
    let by = value - reference;
    if signal == Signal::Yaw { by - 360.0 * (by / 360.0).round() } else { by }
}

/// Never empty, finite throughout, and strictly in order of time.
#[derive(Debug, Clone)]
pub struct Series {
    samples: Vec<[f64; 2]>,
    step_s: f64,
}

impl Series {
    /// From `[t_s, value]` pairs. Those without a value, or not later than the one before, are left out.
    pub fn new(samples: impl IntoIterator<Item = [f64; 2]>) -> Option<Self> {
        let mut samples: Vec<_> =
            samples.into_iter().filter(|[t_s, value]| t_s.is_finite() && value.is_finite()).collect();
        samples.dedup_by(|later, kept| later[0] <= kept[0]);
        let mut steps_s: Vec<_> = samples.windows(2).map(|pair| pair[1][0] - pair[0][0]).collect();
        // Above the median, so that a log written in bursts is not all gaps.
        let rank = steps_s.len().saturating_sub(1) * 3 / 4;
        let step_s =
            if steps_s.is_empty() { 0.0 } else { *steps_s.select_nth_unstable_by(rank, f64::total_cmp).1 };
        (!samples.is_empty()).then_some(Self { samples, step_s })
    }

    /// Takes the jumps of a whole turn out of an angle in degrees.
    pub fn unwrapped(mut self) -> Self {
        let mut previous = self.samples[0][1];
        for [_, angle_deg] in &mut self.samples {
            *angle_deg = previous + difference(Signal::Yaw, *angle_deg, previous);
            previous = *angle_deg;
        }
        self
    }

    pub fn samples(&self) -> &[[f64; 2]] {
        &self.samples
    }

    /// The usual time between two samples.
    pub fn step_s(&self) -> f64 {
        self.step_s
    }

    pub fn span_s(&self) -> [f64; 2] {
        [self.samples[0][0], self.samples[self.samples.len() - 1][0]]
    }

    pub fn is_gap(&self, from_s: f64, to_s: f64) -> bool {
        to_s - from_s > GAP_STEPS * self.step_s
    }

    /// The length of its span without its gaps.
    pub fn covered_s(&self) -> f64 {
        let steps = self.samples.windows(2).map(|pair| (pair[0][0], pair[1][0]));
        steps.filter(|(from_s, to_s)| !self.is_gap(*from_s, *to_s)).map(|(from_s, to_s)| to_s - from_s).sum()
    }

    /// The samples, with one of no value in each gap.
    pub fn with_breaks(&self) -> impl Iterator<Item = [f64; 2]> {
        let mut last_s = self.samples[0][0];
        self.samples.iter().flat_map(move |&[t_s, value]| {
            let from_s = std::mem::replace(&mut last_s, t_s);
            self.is_gap(from_s, t_s)
                .then_some([(from_s + t_s) / 2.0, f64::NAN])
                .into_iter()
                .chain([[t_s, value]])
        })
    }

    /// Linear between samples. `None` in a gap and beyond the ends.
    pub fn at(&self, t_s: f64) -> Option<f64> {
        self.before(self.samples.partition_point(|sample| sample[0] < t_s - SAME_S), t_s)
    }

    /// Like [`Self::at`], in constant time, for times that never go back.
    pub fn cursor(&self) -> impl FnMut(f64) -> Option<f64> {
        let mut next = 0;
        move |t_s| {
            while self.samples.get(next).is_some_and(|sample| sample[0] < t_s - SAME_S) {
                next += 1;
            }
            self.before(next, t_s)
        }
    }

    /// The value at a time that is not after sample `next`.
    fn before(&self, next: usize, t_s: f64) -> Option<f64> {
        let [to_s, to] = *self.samples.get(next)?;
        if to_s - t_s <= SAME_S {
            return Some(to);
        }
        let [from_s, from] = self.samples[next.checked_sub(1)?];
        (!self.is_gap(from_s, to_s)).then(|| from + (to - from) * (t_s - from_s) / (to_s - from_s))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_interpolates_between_samples_and_never_across_a_gap() {
        let series = Series::new((0..20).chain(30..40).map(f64::from).map(|t_s| [t_s, 2.0 * t_s])).unwrap();
        let times_s = [-0.5, 0.0, 3.25, 19.0, 19.5, 29.9, 30.0, 39.0, 39.1];
        let expected = [None, Some(0.0), Some(6.5), Some(38.0), None, None, Some(60.0), Some(78.0), None];
        assert_eq!(times_s.map(|t_s| series.at(t_s)), expected);
        assert_eq!(times_s.map(series.cursor()), expected);
        assert_eq!(series.covered_s(), 28.0);
    }

    #[test]
    fn an_angle_is_interpolated_the_short_way_round() {
        assert_eq!(Series::new([[0.0, 179.0], [1.0, -179.0]]).unwrap().unwrapped().at(0.5), Some(180.0));
    }
}
