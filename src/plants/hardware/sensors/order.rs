//! Accepts only frames that are newer than all earlier ones.

/// A delayed datagram is soon followed by a new one. If none comes within this time, the sender's counter has
/// restarted.
const RESTART_AFTER_S: f64 = 0.06;

#[derive(Debug, Default)]
pub struct FrameOrder {
    /// The newest frame's number and its arrival time.
    newest: Option<(u64, f64)>,
    /// The number of the last frame that was dropped since the newest one.
    dropped: Option<u64>,
}

impl FrameOrder {
    /// Whether a frame is new. Frame numbers wrap after `bits` bits.
    pub fn accepts(&mut self, number: u64, bits: u32, at_s: f64) -> bool {
        let follows = |earlier: u64| (number.wrapping_sub(earlier) << (64 - bits)).cast_signed() > 0;
        let is_fresh = self.newest.is_none_or(|(newest, newest_s)| {
            let counts_anew = number != newest && self.dropped.is_some_and(follows);
            follows(newest) || (counts_anew && at_s - newest_s > RESTART_AFTER_S)
        });
        if is_fresh {
            self.newest = Some((number, at_s));
        }
        self.dropped = (!is_fresh).then_some(number);
        is_fresh
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn accepted(numbers: &[u64], bits: u32, period_s: f64) -> Vec<u64> {
        let mut order = FrameOrder::default();
        let stamped = numbers.iter().zip((0..).map(|index| f64::from(index) * period_s));
        stamped
            .filter(|&(&number, at_s)| order.accepts(number, bits, at_s))
            .map(|(&number, _)| number)
            .collect()
    }

    #[test]
    fn repeated_and_reordered_frames_are_dropped() {
        assert_eq!(accepted(&[5, 5, 5, 5, 5, 5], 64, 0.1), [5]);
        assert_eq!(accepted(&[5, 9, 6, 7, 8, 10], 64, 0.001), [5, 9, 10]);
        assert_eq!(accepted(&[5, 4, 5, 4, 5, 4, 5], 64, 0.1), [5]);
    }

    #[test]
    fn a_count_that_restarts_or_leaps_recovers_within_five_frames() {
        assert_eq!(accepted(&[900, 901, 0, 1, 2, 3, 4], 64, 1.0 / 60.0), [900, 901, 3, 4]);
        assert_eq!(accepted(&[1, 1 << 40, 2, 3, 4, 5, 6], 64, 1.0 / 60.0), [1, 1 << 40, 5, 6]);
    }

    #[test]
    fn a_count_that_wraps_loses_nothing() {
        assert_eq!(accepted(&[65_534, 65_535, 0, 1], 16, 0.001), [65_534, 65_535, 0, 1]);
    }
}
