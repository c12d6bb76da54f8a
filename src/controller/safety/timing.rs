//! The faults of the loop itself.

use super::Findings;
use crate::settings::Bench;
use crate::signals::{Fault, Readings};

const WINDOW_S: f64 = 2.0;
/// The most that one stall counts for, since the fault is for repeated misses.
const MAX_STALL_S: f64 = 0.15;

/// The monitor of missed cycles, the recorder and the twin.
#[derive(Debug)]
pub struct TimingWatch {
    period_s: f64,
    max_share: f64,
    lost_s: f64,
}

impl TimingWatch {
    pub fn new(bench: &Bench) -> Self {
        Self { period_s: bench.period_s(), max_share: bench.limits.missed_share, lost_s: 0.0 }
    }

    pub fn observe(&mut self, readings: &Readings, findings: &mut Findings) {
        let stall_s = (f64::from(readings.missed_cycles) * self.period_s).min(MAX_STALL_S);
        self.lost_s = self.lost_s * (1.0 - (self.period_s + stall_s) / WINDOW_S) + stall_s;
        findings.add_if_above(Fault::MissedCycles, None, self.lost_s / WINDOW_S, self.max_share);
        for (present, fault) in
            [(readings.recorder_failed, Fault::RecorderFailed), (readings.twin_diverged, Fault::TwinDiverged)]
        {
            if present {
                findings.add(fault, None, 1.0);
            }
        }
    }
}
