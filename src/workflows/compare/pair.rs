//! One signal of both runs, on one clock.

use crate::recording::{Log, Series, difference};
use crate::signals::Signal;

/// One signal's samples in A and in B.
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

    /// Whether B gives the sample times. The run with fewer samples a second sets the times, because the other interpolates better.
    fn b_sets_the_times(&self) -> bool {
        self.b.step_s() > 1.05 * self.a.step_s()
    }

    /// Whether there is a gap between two of the times that [`Self::matched`] gives.
    pub fn is_gap(&self, from_s: f64, to_s: f64) -> bool {
        if self.b_sets_the_times() { &self.b } else { &self.a }.is_gap(from_s, to_s)
    }

    /// A at `t_s` and B at `t_s + offset_s`, wherever both have a value.
    pub fn matched(&self, offset_s: f64) -> impl Iterator<Item = MatchedSample> {
        let by_b = self.b_sets_the_times();
        let (leader, mut follower) =
            if by_b { (&self.b, self.a.cursor()) } else { (&self.a, self.b.cursor()) };
        leader.samples().iter().filter_map(move |&[own_s, value]| {
            let (t_s, a, b) = match by_b {
                true => (own_s - offset_s, follower(own_s - offset_s)?, value),
                false => (own_s, value, follower(own_s + offset_s)?),
            };
            Some(MatchedSample { t_s, a, residual: difference(self.signal, b, a) })
        })
    }
}
