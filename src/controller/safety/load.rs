//! The load cell's faults: stale, overloaded, not finite, restarted, frozen, or past the tension limit.

use super::Findings;
use super::liveness::Liveness;
use crate::controller::estimation::{Estimate, Estimator};
use crate::settings::Bench;
use crate::signals::{Device, Fault, Load, LoadSample, Stamped};

const BAD_IN_A_ROW: u32 = 3;
const FROZEN_AFTER_S: f64 = 0.5;
const FROZEN_PULL_N: f64 = 0.015;
/// A load cell counts as noisy once this fraction of its changes reverse direction, as two in three do for
/// white noise. The changes must also be larger than its resolution, and small enough to be noise.
const NOISY_REVERSALS: f64 = 0.3;
const NOISY_DIGITS: f64 = 1.5;
const NOISE_STEPS_N: std::ops::Range<f64> = 1e-5..0.01;
/// A noisy load cell counts as frozen after this many of its mean intervals between changes.
const FROZEN_CHANGES: f64 = 10.0;
/// The bound on a reading. It is beyond any real load, and still safe to compute with.
const ABSURD_N: f64 = 1e9;

/// The monitor of the load cell.
#[derive(Debug)]
pub struct LoadWatch {
    /// The liveness of readings that were numbers.
    pub liveness: Liveness,
    limit_n: f64,
    /// The spike threshold. A larger step, beyond the trend, is held back until the next reading confirms it.
    spike_n: f64,
    zero_n: f64,
    needs_tare: bool,
    /// The reading at which the load cell was found frozen.
    frozen_n: Option<f64>,
    latest_n: Option<f64>,
    last_step_n: f64,
    unconfirmed: Option<Stamped<f64>>,
    /// The smallest change so far, as an estimate of the resolution. A coarse load cell repeats its readings
    /// even when healthy.
    resolution_n: f64,
    /// The time of the reading's last change, and the table's pull at that time.
    last_change: Option<Stamped<f64>>,
    /// The fault in the newest readings, and the number of consecutive bad readings.
    trouble: Option<(Fault, u32)>,
    noise: Noise,
    stated_noise_n: f64,
}

/// Running means over the last few dozen changes of the reading.
#[derive(Debug, Default)]
struct Noise {
    last: Option<Stamped<f64>>,
    changes: u32,
    reversals: f64,
    step_n: f64,
    interval_s: f64,
    /// How long the reading has been exactly the same.
    still_s: f64,
}

impl Noise {
    const CHANGES: u32 = 30;

    fn observe(&mut self, step_n: Stamped<f64>) {
        let last = *self.last.get_or_insert(step_n);
        self.still_s = step_n.at_s - last.at_s;
        if step_n.value != 0.0 {
            self.changes = Self::CHANGES.min(self.changes + 1);
            let weight = 1.0 / f64::from(self.changes);
            self.reversals += weight * (f64::from(step_n.value * last.value < 0.0) - self.reversals);
            self.step_n += weight * (step_n.value.abs() - self.step_n);
            self.interval_s += weight * (self.still_s - self.interval_s);
            (self.last, self.still_s) = (Some(step_n), 0.0);
        }
    }

    fn has_stopped(&self, resolution_n: f64, stated_noise_n: f64) -> bool {
        let plausible_n =
            NOISE_STEPS_N.start.max(NOISY_DIGITS * resolution_n)..NOISE_STEPS_N.end.max(8.0 * stated_noise_n);
        let was_noisy = self.changes >= Self::CHANGES / 2
            && self.reversals > NOISY_REVERSALS
            && plausible_n.contains(&self.step_n);
        was_noisy && self.still_s > FROZEN_AFTER_S.max(FROZEN_CHANGES * self.interval_s)
    }
}

impl LoadWatch {
    pub fn new(bench: &Bench) -> Self {
        Self {
            liveness: Liveness::new(bench.limits.tension_age_s),
            limit_n: bench.limits.tension_n,
            spike_n: 0.01 * bench.limits.tension_n + 10.0 * bench.load_cell.model.noise_n,
            zero_n: 0.0,
            needs_tare: false,
            frozen_n: None,
            latest_n: None,
            last_step_n: 0.0,
            unconfirmed: None,
            resolution_n: f64::INFINITY,
            last_change: None,
            trouble: None,
            noise: Noise::default(),
            stated_noise_n: bench.load_cell.model.noise_n,
        }
    }

    pub fn latest_n(&self) -> Option<f64> {
        self.latest_n
    }

    pub fn require_tare(&mut self) {
        self.needs_tare = true;
    }

    /// Sets the zero. `zero_n` is a reading as the plant gives it, before any earlier tare.
    pub fn tare(&mut self, zero_n: f64, estimator: &mut Estimator) {
        self.latest_n = self.latest_n.map(|latest_n| latest_n + self.zero_n - zero_n);
        (self.zero_n, self.needs_tare, self.unconfirmed) = (zero_n, false, None);
        estimator.lose_tension();
    }

    /// Screens the samples, and passes the valid readings to `accept`.
    pub fn screen(
        &mut self,
        samples: &[LoadSample],
        live: bool,
        findings: &mut Findings,
        mut accept: impl FnMut(Stamped<f64>),
    ) {
        let mut peak_n = f64::NEG_INFINITY;
        for sample in samples {
            let fault = match sample.value {
                Load::TensionN(reading_n) if reading_n.abs() < ABSURD_N => {
                    self.trouble = None;
                    self.liveness.record(sample.at_s);
                    for confirmed in
                        self.confirm(Stamped { at_s: sample.at_s, value: reading_n - self.zero_n }, findings)
                    {
                        self.last_step_n = self
                            .latest_n
                            .replace(confirmed.value)
                            .map_or(0.0, |last_n| confirmed.value - last_n);
                        self.noise.observe(Stamped { at_s: confirmed.at_s, value: self.last_step_n });
                        if self.last_step_n != 0.0 {
                            (self.resolution_n, self.last_change) =
                                (self.resolution_n.min(self.last_step_n.abs()), None);
                        }
                        peak_n = peak_n.max(confirmed.value);
                        accept(confirmed);
                    }
                    continue;
                }
                // Opening the port resets some boards, so a banner before arming is no restart.
                Load::Restarted => {
                    self.needs_tare |= live;
                    continue;
                }
                Load::TensionN(reading_n) if reading_n.is_finite() => Fault::LoadCellOverload,
                Load::Overload => Fault::LoadCellOverload,
                Load::TensionN(_) | Load::NotFinite => Fault::LoadCellNotFinite,
            };
            self.trouble = Some((fault, self.trouble.map_or(1, |(_, count)| count.saturating_add(1))));
            findings.rejected += 1;
        }
        findings.add_if_above(
            Fault::OverTension,
            None,
            self.latest_n.unwrap_or(0.0).max(peak_n),
            self.limit_n,
        );
    }

    /// The spike filter. Returns the readings that are now confirmed: none, this one, or one that was held
    /// back and this one.
    fn confirm(
        &mut self,
        reading: Stamped<f64>,
        findings: &mut Findings,
    ) -> impl Iterator<Item = Stamped<f64>> + use<> {
        let expected =
            |latest_n: f64| (reading.value - latest_n).abs() <= self.spike_n + 2.0 * self.last_step_n.abs();
        let confirmed = match (self.unconfirmed.take(), self.latest_n.is_none_or(expected)) {
            (spike, true) => {
                findings.rejected += u32::from(spike.is_some());
                [None, Some(reading)]
            }
            (Some(earlier), false) => [Some(earlier), Some(reading)],
            (None, false) => {
                self.unconfirmed = Some(reading);
                [None, None]
            }
        };
        confirmed.into_iter().flatten()
    }

    /// Detects a frozen reading that does not respond to the table's pull. The tension loop would wind up
    /// against it.
    pub fn follow_pull(&mut self, clock_s: f64, estimate: &Estimate, mass_kg: f64, findings: &mut Findings) {
        let pull_n = mass_kg * estimate.table_m_s2.dot(&estimate.tether.direction);
        let since = *self.last_change.get_or_insert(Stamped { at_s: clock_s, value: pull_n });
        let ignored_n = (pull_n - since.value).abs();
        let frozen = estimate.tether.taut && clock_s - since.at_s > FROZEN_AFTER_S;
        if frozen && ignored_n > FROZEN_PULL_N.max(2.0 * self.resolution_n) {
            self.frozen_n = self.latest_n;
            findings.add(Fault::LoadCellFrozen, Some(Device::LoadCell), ignored_n);
        }
    }

    fn is_frozen(&self) -> bool {
        // Many instruments hold their display at exactly zero while there is no load.
        let shows_zero = self.latest_n == Some(-self.zero_n);
        (self.frozen_n.is_some() && self.frozen_n == self.latest_n)
            || (!shows_zero && self.noise.has_stopped(self.resolution_n, self.stated_noise_n))
    }

    /// Reports the load cell's faults. Returns whether its readings are valid.
    pub fn judge(&self, clock_s: f64, findings: &mut Findings) -> bool {
        let cell = Some(Device::LoadCell);
        match (self.trouble, self.liveness.overdue_s(clock_s)) {
            _ if self.needs_tare => findings.add(Fault::LoadCellRestarted, cell, 0.0),
            (Some((fault, count)), _) if count >= BAD_IN_A_ROW => findings.add(fault, cell, count.into()),
            (_, Some(age_s)) => findings.add(Fault::LoadCellStale, cell, age_s),
            _ if self.is_frozen() => findings.add(Fault::LoadCellFrozen, cell, 0.0),
            _ => return true,
        }
        false
    }
}
