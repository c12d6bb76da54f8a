//! The recent history of a vector, so that a delayed measurement can be matched with the inputs of its own
//! time.

use std::collections::VecDeque;

use crate::signals::Vec2;

/// A bounded list of timed vectors, oldest first.
#[derive(Debug)]
pub struct VectorHistory {
    points: VecDeque<(f64, Vec2)>,
}

impl VectorHistory {
    pub fn with_capacity(points: usize) -> Self {
        Self { points: VecDeque::with_capacity(points) }
    }

    /// Adds a point. Drops the oldest when full, and any that are not before this one.
    pub fn push(&mut self, at_s: f64, value: Vec2) {
        while self.points.back().is_some_and(|(last_s, _)| *last_s >= at_s) {
            self.points.pop_back();
        }
        if self.points.len() == self.points.capacity() {
            self.points.pop_front();
        }
        self.points.push_back((at_s, value));
    }

    /// The value at a time, interpolated, and held beyond both ends.
    pub fn at(&self, at_s: f64) -> Vec2 {
        let after = self.points.partition_point(|(point_s, _)| *point_s <= at_s);
        match (after.checked_sub(1).and_then(|before| self.points.get(before)), self.points.get(after)) {
            (Some((from_s, from)), Some((to_s, to))) => from.lerp(to, (at_s - from_s) / (to_s - from_s)),
            (Some((_, nearest)), None) | (None, Some((_, nearest))) => *nearest,
            (None, None) => Vec2::zeros(),
        }
    }
}
