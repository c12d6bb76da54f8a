//! Screens the readings for faults, and feeds the valid ones to the estimator.

use super::payloads::PayloadMonitors;
use super::phase::Phase;
use crate::controller::estimation::{Estimate, Estimator, Model};
use crate::controller::safety::{
    DriveWatch, ExternalWatch, Findings, Liveness, LoadWatch, MotionWatch, PoseWatch, TimingWatch,
};
use crate::settings::Bench;
use crate::signals::{Device, Equipment, Health, Readings};

/// The monitors of every device, and the estimator that they feed.
#[derive(Debug)]
pub struct Monitors {
    pub equipment: Equipment,
    pub pose: PoseWatch,
    pub load: LoadWatch,
    pub drives: DriveWatch,
    pub motion: MotionWatch,
    pub external: ExternalWatch,
    pub estimator: Estimator,
    pub payloads: PayloadMonitors,
    /// Whether there is a load cell whose readings are valid.
    pub trusts_load_cell: bool,
    pub rejected_samples: u64,
    /// The cycles missed since time zero.
    pub missed_cycles: u64,
    timing: TimingWatch,
    /// The tether's length on a bench without a spool.
    fixed_length_m: f64,
}

impl Monitors {
    pub fn new(bench: &Bench, equipment: Equipment) -> Self {
        Self {
            equipment,
            pose: PoseWatch::new(bench),
            load: LoadWatch::new(bench),
            drives: DriveWatch::new(bench, equipment),
            motion: MotionWatch::new(bench),
            external: ExternalWatch::new(bench),
            estimator: Estimator::new(bench),
            payloads: PayloadMonitors::new(bench),
            trusts_load_cell: false,
            rejected_samples: 0,
            missed_cycles: 0,
            timing: TimingWatch::new(bench),
            fixed_length_m: bench.tether.length_m,
        }
    }

    #[inline(always)]
    pub fn observe(
        &mut self,
        clock_s: f64,
        horizon_s: f64,
        elapsed_s: f64,
        readings: &Readings,
        phase: &Phase,
        findings: &mut Findings,
    ) {
        self.timing.observe(readings, findings);
        self.drives.observe(clock_s, readings, findings);
        self.drives.follow_legs(clock_s, phase.commanded(), readings, findings);
        if let Phase::Active(active) = phase {
            self.drives.follow_spool(clock_s, &active.spool, findings);
        }
        self.estimator.advance(horizon_s, elapsed_s, phase.commanded().or(self.drives.tilt()), phase.mode());
        self.payloads.advance(clock_s, elapsed_s, &mut self.estimator);
        self.estimator.set_holding(phase.is_holding() && !self.payloads.is_touching);

        if self.equipment.load_cell {
            let length_m = self.length_m(phase);
            self.load.screen(&readings.loads, phase.is_supervised(), findings, |sample| {
                self.estimator.observe_tension(sample, length_m)
            });
            self.trusts_load_cell = self.load.judge(clock_s, findings);
            if !self.trusts_load_cell {
                self.estimator.lose_tension();
            }
        }
        if self.equipment.camera {
            self.pose.observe(clock_s, readings, &mut self.estimator, findings);
        }
        self.payloads.observe(clock_s, readings, &self.pose, &self.estimator, findings);
        self.rejected_samples += u64::from(readings.rejected) + u64::from(findings.rejected);
        self.missed_cycles += u64::from(readings.missed_cycles);
    }

    pub fn reported_length_m(&self) -> f64 {
        self.drives.length_m().map_or(self.fixed_length_m, |length_m| length_m.value)
    }

    /// The tether's length. The ramp is smoother and fresher than the spool's reports.
    fn length_m(&self, phase: &Phase) -> f64 {
        match phase {
            Phase::Active(active) => active.spool.length_m,
            Phase::Resting | Phase::Stopping(_) => self.reported_length_m(),
        }
    }

    #[inline(always)]
    pub fn estimate(&self, phase: &Phase, with_level: bool) -> Option<Estimate> {
        self.estimator.estimate(self.length_m(phase), with_level)
    }

    /// Resets the monitors and the estimator for a new run, and returns the armed phase at the reported tilt
    /// and length.
    pub fn arm(&mut self, model: Model) -> Phase {
        self.estimator.forget(self.reported_length_m());
        self.motion.forget();
        self.pose.forget();
        self.payloads.forget();
        Phase::armed(model, self.drives.tilt().unwrap_or_default(), self.reported_length_m())
    }

    pub fn tare(&mut self, zero_n: f64) -> bool {
        if zero_n.is_finite() {
            self.load.tare(zero_n, &mut self.estimator);
        }
        zero_n.is_finite()
    }

    /// The liveness of each device, in the order of [`Device`]. It is `None` for a device that the plant
    /// lacks.
    pub fn liveness(&self) -> [Option<(Device, &Liveness)>; 6] {
        let [roll, pitch, spool, inputs] = &self.drives.liveness;
        [
            (Device::Camera, &self.pose.liveness),
            (Device::LoadCell, &self.load.liveness),
            (Device::Roll, roll),
            (Device::Pitch, pitch),
            (Device::Spool, spool),
            (Device::Inputs, inputs),
        ]
        .map(|entry| self.equipment.has(entry.0).then_some(entry))
    }

    pub fn health(&self, clock_s: f64, findings: &Findings) -> [Option<Health>; 6] {
        self.liveness()
            .map(|entry| entry.map(|(device, liveness)| liveness.health(clock_s, findings.concern(device))))
    }
}
