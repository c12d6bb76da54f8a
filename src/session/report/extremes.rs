//! The minimum and maximum of one signal in each of a trace's buckets.

/// One pair for each bucket. Buckets past the end repeat the last pair, so a constant signal takes no room.
#[derive(Debug, Clone, Default)]
pub struct Extremes(Vec<[f64; 2]>);

impl Extremes {
    /// The minimum and the maximum in a bucket. Both are NaN if it has no value.
    pub fn of(&self, bucket: usize) -> [f64; 2] {
        self.0.get(bucket).or(self.0.last()).copied().unwrap_or([f64::NAN; 2])
    }

    /// Begins the next bucket, with its first value.
    pub fn begin(&mut self, bucket: usize, value: f64) {
        self.set(bucket, [value; 2]);
    }

    /// Adds a value to the newest bucket.
    pub fn add(&mut self, bucket: usize, value: f64) {
        self.set(bucket, spanning(self.of(bucket), [value; 2]));
    }

    /// Merges the buckets in pairs.
    pub fn halve(&mut self) {
        let kept = self.0.len() / 2 + 1;
        self.0 = (0..kept).map(|bucket| spanning(self.of(2 * bucket), self.of(2 * bucket + 1))).collect();
    }

    /// Whether the signal has had more than one finite value.
    pub fn varies(&self) -> bool {
        let mut values = self.0.iter().flatten().filter(|value| value.is_finite());
        values.next().is_some_and(|first| values.any(|value| value != first))
    }

    fn set(&mut self, newest: usize, pair: [f64; 2]) {
        let before = self.of(newest);
        if pair.map(f64::to_bits) != before.map(f64::to_bits) {
            self.0.resize(newest, before);
            self.0.push(pair);
        }
    }
}

fn spanning([low, high]: [f64; 2], [other_low, other_high]: [f64; 2]) -> [f64; 2] {
    [low.min(other_low), high.max(other_high)]
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        /// Two values go into each bucket, and four once the buckets have been merged.
        #[test]
        fn each_bucket_spans_its_own_values(
            before in prop::collection::vec([const { 0..3_u8 }; 4], 1..6),
            after in prop::collection::vec(select(vec![[0, 0, 0, 0], [1, 1, 1, 1], [1, 0, 2, 1]]), 0..6),
        ) {
            let value = |code: u8| [f64::NAN, 1.0, 2.0][usize::from(code)];
            let fill = |extremes: &mut Extremes, bucket, codes: &[u8]| {
                extremes.begin(bucket, value(codes[0]));
                codes[1..].iter().for_each(|code| extremes.add(bucket, value(*code)));
            };
            let mut extremes = Extremes::default();
            for (bucket, codes) in before.as_flattened().chunks(2).enumerate() {
                fill(&mut extremes, bucket, codes);
            }
            extremes.halve();
            for (bucket, codes) in (before.len()..).zip(&after) {
                fill(&mut extremes, bucket, codes);
            }
            let all = [before, after].concat();
            for (bucket, codes) in all.iter().enumerate() {
                let known = || codes.iter().filter(|code| **code > 0).map(|code| f64::from(*code));
                let found = extremes.of(bucket).map(|value| value.is_finite().then_some(value));
                prop_assert_eq!(found, [known().reduce(f64::min), known().reduce(f64::max)]);
            }
            prop_assert_eq!(extremes.varies(), [1, 2].iter().all(|code| all.as_flattened().contains(code)));
        }
    }
}
