//! Histograms of lateness and compute time.

use hdrhistogram::Histogram;

use crate::signals::{Percentiles, Tick, Timing};

/// The timing of one cycle.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct CycleTiming {
    /// The time from the deadline to waking. It is zero in lockstep.
    pub lateness_s: f64,
    /// The time from waking until the plant had the command.
    pub compute_s: f64,
}

/// The accumulator of a run's timing statistics. Its size does not grow with the length of the run.
#[derive(Debug, Default)]
pub struct Stopwatch {
    lateness: Durations,
    compute: Durations,
    missed: u64,
}

impl Stopwatch {
    pub fn record(&mut self, tick: &Tick, timing: CycleTiming) {
        // The first tick's missed cycles date from before the stopwatch started.
        if !self.compute.nanoseconds.is_empty() {
            self.missed += u64::from(tick.readings.missed_cycles);
        }
        self.lateness.record(timing.lateness_s);
        self.compute.record(timing.compute_s);
    }

    pub fn timing(&self) -> Timing {
        Timing {
            cycles: self.compute.nanoseconds.len(),
            missed: self.missed,
            lateness_us: self.lateness.percentiles_us(),
            compute_us: self.compute.percentiles_us(),
        }
    }
}

#[derive(Debug)]
struct Durations {
    nanoseconds: Histogram<u64>,
}

impl Default for Durations {
    #[expect(clippy::expect_used, reason = "it fails only for more than five digits")]
    fn default() -> Self {
        Self { nanoseconds: Histogram::new(3).expect("three digits are allowed") }
    }
}

impl Durations {
    fn record(&mut self, duration_s: f64) {
        let _ = self.nanoseconds.record((duration_s * 1e9) as u64);
    }

    fn percentiles_us(&self) -> Percentiles {
        let at = |quantile| self.nanoseconds.value_at_quantile(quantile) as f64 / 1e3;
        Percentiles { p50: at(0.5), p99: at(0.99), p999: at(0.999), max: at(1.0) }
    }
}
