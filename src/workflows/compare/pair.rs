//! One signal of both runs, on one clock.

use crate::recording::{Log, Series, difference};
use crate::signals::Signal;

/// One signal's samples in A and in B.
#[derive(Clone)]
pub struct SignalPair {
    pub signal: Signal,
    pub a: Series,
    pub b: Series,
}

/// The values of A and of B − A, at a time on A's clock.
#[derive(Debug, Clone, Copy)]
pub struct MatchedSample {
    pub t_s: f64,
    pub a: f64,
    pub residual: f64,
}

impl SignalPair {
    pub fn of(signal: Signal, a: &Log, b: &Log) -> Option<Self> {
        Some(Self { signal, a: a.series(signal)?, b: b.series(signal)? })
    }

    /// Whether samples are matched at B's times. The run with the lower sample rate sets the times, because
    /// the other interpolates better.
    fn b_sets_the_times(&self) -> bool {
        self.b.step_s() > 1.05 * self.a.step_s()
    }

    /// Whether there is a gap between two of the times that [`Self::matched`] gives.
    pub fn is_gap(&self, from_s: f64, to_s: f64) -> bool {
        if self.b_sets_the_times() { &self.b } else { &self.a }.is_gap(from_s, to_s)
    }

    /// A at `t_s` and B at `t_s + offset_s`, wherever both have a value.
    pub fn matched(&self, offset_s: f64) -> impl Iterator<Item = MatchedSample> {
        self.at_times_of(self.b_sets_the_times(), offset_s)
    }

    /// Like [`Self::matched`], at the times of the faster run, whose peaks could fall between the matched
    /// samples. Each residual is reduced by the possible interpolation error.
    pub fn between(&self, offset_s: f64) -> impl Iterator<Item = MatchedSample> {
        let by_b = !self.b_sets_the_times();
        let (mut bend, shift_s) =
            if by_b { (self.a.bend_cursor(), 0.0) } else { (self.b.bend_cursor(), offset_s) };
        self.at_times_of(by_b, offset_s).map(move |sample| {
            let size = (sample.residual.abs() - bend(sample.t_s + shift_s)).max(0.0);
            MatchedSample { residual: size.copysign(sample.residual), ..sample }
        })
    }

    fn at_times_of(&self, by_b: bool, offset_s: f64) -> impl Iterator<Item = MatchedSample> {
        let (leader, mut follower) =
            if by_b { (&self.b, self.a.cursor()) } else { (&self.a, self.b.cursor()) };
        leader.samples().filter_map(move |[own_s, value]| {
            let (t_s, a, b) = match by_b {
                true => (own_s - offset_s, follower(own_s - offset_s)?, value),
                false => (own_s, value, follower(own_s + offset_s)?),
            };
            Some(MatchedSample { t_s, a, residual: difference(self.signal, b, a) })
        })
    }

    /// The parts of the two series that overlap at this offset.
    pub fn shared(&self, offset_s: f64) -> Option<Self> {
        let (mut a_at, mut b_at) = (self.a.cursor(), self.b.cursor());
        let a = self.a.keeping(|t_s| b_at(t_s + offset_s).is_some())?;
        Some(Self { signal: self.signal, a, b: self.b.keeping(|t_s| a_at(t_s - offset_s).is_some())? })
    }
}

/// The time that all the pairs' samples span, in A and in B.
pub fn spans_s<'a>(pairs: impl IntoIterator<Item = &'a SignalPair>) -> Option<[[f64; 2]; 2]> {
    let union = |a: [f64; 2], b: [f64; 2]| [a[0].min(b[0]), a[1].max(b[1])];
    let spans_s = pairs.into_iter().map(|pair| [pair.a.span_s(), pair.b.span_s()]);
    spans_s.reduce(|all, one| [union(all[0], one[0]), union(all[1], one[1])])
}
