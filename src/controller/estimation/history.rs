//! The recent history of a vector, so that a delayed measurement can be matched with the inputs of its own
//! time.

use std::collections::VecDeque;

use crate::signals::Vec2;

/// How far back a history reaches.
const HISTORY_S: f64 = 2.0;
/// The number of latest gaps between points from which a search estimates their spacing.
const SPACING_GAPS: usize = 4;

/// A bounded list of timed vectors, oldest first.
#[derive(Debug)]
pub struct VectorHistory {
    points: VecDeque<(f64, Vec2)>,
}

impl VectorHistory {
    /// A history with room for points that arrive at `rate_hz`.
    pub fn for_rate(rate_hz: f64) -> Self {
        Self::with_capacity((HISTORY_S * rate_hz) as usize + 16)
    }

    fn with_capacity(points: usize) -> Self {
        // Writing to the memory now spares a cycle the page fault.
        let mut points = VecDeque::from(vec![(f64::NAN, Vec2::zeros()); points]);
        points.clear();
        Self { points }
    }

    /// Adds a point, unless its time is not finite. Drops the oldest when full, and any that are not before
    /// this one.
    pub fn push(&mut self, at_s: f64, value: Vec2) {
        if !at_s.is_finite() {
            return;
        }
        while self.points.back().is_some_and(|(last_s, _)| *last_s >= at_s) {
            self.points.pop_back();
        }
        // A run of zeros needs only its two ends, so an input that is not in use costs next to nothing.
        let is_zero =
            |back: usize| self.points.iter().nth_back(back).is_some_and(|(_, it)| *it == Vec2::zeros());
        if value == Vec2::zeros() && is_zero(0) && is_zero(1) {
            self.points.pop_back();
        }
        if self.points.len() == self.points.capacity() {
            self.points.pop_front();
        }
        self.points.push_back((at_s, value));
    }

    /// The value at a time, interpolated, and held beyond both ends.
    pub fn at(&self, at_s: f64) -> Vec2 {
        let points = &self.points;
        let Some(&(last_s, last)) = points.back() else { return Vec2::zeros() };
        let newest = points.len() - 1;
        if at_s >= last_s || newest == 0 {
            return last;
        }
        let (previous_s, previous) = points[newest - 1];
        if at_s >= previous_s && previous == last {
            return last;
        }
        // The points are nearly evenly spaced, so the search starts close to its end.
        let gaps = newest.min(SPACING_GAPS);
        let points_back = gaps as f64 * (last_s - at_s) / (last_s - points[newest - gaps].0);
        let mut after = newest.saturating_sub(points_back as usize).max(1);
        while points[after].0 <= at_s {
            after += 1;
        }
        while after > 1 && points[after - 1].0 > at_s {
            after -= 1;
        }
        let ((from_s, from), (to_s, to)) = (points[after - 1], points[after]);
        if at_s < from_s { from } else { from.lerp(&to, (at_s - from_s) / (to_s - from_s)) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_run_of_zeros_keeps_both_its_ends() {
        let mut history = VectorHistory::with_capacity(16);
        for (at_s, x) in (0..).zip([2.0, 0.0, 0.0, 0.0, 0.0, 4.0]) {
            history.push(f64::from(at_s), Vec2::x() * x);
        }
        assert_eq!([0.5, 1.0, 2.5, 4.0, 4.5].map(|at_s| history.at(at_s).x), [1.0, 0.0, 0.0, 0.0, 2.0]);
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        /// The points lie on a parabola, whose chord between a and b is (a + b)t − ab.
        #[test]
        fn unevenly_spaced_points_are_interpolated_between_the_right_two(
            gaps_s in prop::collection::vec(prop_oneof![1e-3..2e-3, 1e-3..1.0], 1..40),
            at_s in -1.0..12.0_f64,
        ) {
            let mut history = VectorHistory::with_capacity(16);
            let mut time_s = 0.0_f64;
            for gap_s in gaps_s {
                time_s += gap_s;
                history.push(time_s, Vec2::x() * time_s * time_s);
            }
            let times_s = || history.points.iter().map(|(time_s, _)| *time_s);
            let expected = match (times_s().rfind(|a| *a <= at_s), times_s().find(|b| *b > at_s)) {
                (Some(a), Some(b)) => (a + b) * at_s - a * b,
                (a, b) => a.or(b).unwrap().powi(2),
            };
            prop_assert!((history.at(at_s).x - expected).abs() < 1e-9);
        }
    }
}
