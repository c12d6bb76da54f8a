//! Estimates how much a camera's latency has grown, from its frames' timestamps.
//!
//! The two clocks have no common origin, so the frame with the lowest latency is taken as the baseline.

/// The relative drift allowed between the two clocks. A sender that treats 59.94 Hz as 60 Hz drifts by half
/// of this.
const DRIFT: f64 = 0.002;
/// The estimate restarts after a gap this long, during which the sender's clock may have been paused.
const RESTART_AFTER_S: f64 = 1.0;

#[derive(Debug, Default)]
pub struct Lateness {
    /// The last frame's timestamp and its arrival time.
    last: Option<(f64, f64)>,
    late_s: f64,
}

impl Lateness {
    /// Updates the estimate with a frame's timestamp and arrival time. It restarts if the sender's clock
    /// stops or steps back.
    pub fn measure_s(&mut self, own_s: Option<f64>, at_s: f64) -> f64 {
        let Some(own_s) = own_s else { return 0.0 };
        self.late_s = match self.last.replace((own_s, at_s)) {
            Some((last_own_s, last_at_s)) if own_s > last_own_s && at_s - last_at_s < RESTART_AFTER_S => {
                (self.late_s + (at_s - last_at_s) * (1.0 - DRIFT) - (own_s - last_own_s)).max(0.0)
            }
            _ => 0.0,
        };
        self.late_s
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_ten_seconds_s(own_s: impl Fn(f64) -> f64) -> f64 {
        let mut lateness = Lateness::default();
        let times_s = (0..=600).map(|frame| f64::from(frame) / 60.0);
        times_s.fold(0.0, |_, at_s| lateness.measure_s(Some(own_s(at_s)), at_s))
    }

    #[test]
    fn a_growing_delay_is_measured_and_an_odd_clock_is_not_one() {
        // 30 ms a second, less the 2 ms a second that are allowed for drift.
        assert!((after_ten_seconds_s(|at_s| 1e9 + 0.97 * at_s) - 0.28).abs() < 1e-4);
        let odd_clocks: [fn(f64) -> f64; 5] =
            [|_| 0.0, f64::floor, |at_s| at_s * 1e3, |at_s| at_s * 0.999, |at_s| at_s % 3.0];
        assert_eq!(odd_clocks.map(after_ten_seconds_s), [0.0; 5]);
    }
}
