//! The camera: stale, lost, frozen or jumping.

use super::Findings;
use super::liveness::Liveness;
use crate::controller::estimation::{Estimator, PoseVerdict};
use crate::settings::Limits;
use crate::signals::{Device, Fault, Pose, PoseSample, Stamped};

const JUMPS_IN_A_ROW: u32 = 3;
/// A camera counts as one that always jitters after this many frames that all differ, by this much
/// on average. One that rounds its output may well repeat itself.
const JITTER_FRAMES: u32 = 15;
const JITTER_STEP_M: f64 = 5e-6;
/// Past anything that a camera could mean, and still safe to square.
const ABSURD_M: f64 = 1e6;

/// The monitor of the camera.
#[derive(Debug)]
pub struct PoseWatch {
    /// The liveness of poses that could be used.
    pub liveness: Liveness,
    latest: Option<Pose>,
    /// Why the newest frame was not used.
    trouble: Option<Fault>,
    bad_frames: u32,
    frames: Liveness,
    differing_frames: u32,
    mean_step_m: f64,
    jumps: u32,
}

impl PoseWatch {
    pub fn new(limits: &Limits) -> Self {
        let liveness = Liveness::new(limits.pose_age_s);
        Self {
            liveness,
            latest: None,
            trouble: None,
            bad_frames: 0,
            frames: liveness,
            differing_frames: 0,
            mean_step_m: 0.0,
            jumps: 0,
        }
    }

    pub fn latest(&self) -> Option<Pose> {
        self.latest
    }

    /// Gives the estimator the sample if it can be believed, and takes its pose away if none can.
    pub fn observe(
        &mut self,
        clock_s: f64,
        sample: Option<PoseSample>,
        estimator: &mut Estimator,
        findings: &mut Findings,
    ) {
        if let Some(sample) = sample {
            self.frames.record(sample.at_s);
            self.trouble = self.screen(sample, estimator, findings).err();
            self.bad_frames = if self.trouble.is_some() { self.bad_frames.saturating_add(1) } else { 0 };
            findings.rejected += u32::from(self.trouble.is_some());
        }
        if let Some(age_s) = self.liveness.overdue_s(clock_s) {
            // One bad frame before a silence does not name it.
            let talking = self.bad_frames >= 2 && self.frames.overdue_s(clock_s).is_none();
            findings.add(
                self.trouble.filter(|_| talking).unwrap_or(Fault::PoseStale),
                Some(Device::Camera),
                age_s,
            );
            estimator.lose_pose();
        }
    }

    fn screen(
        &mut self,
        sample: PoseSample,
        estimator: &mut Estimator,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        let sane = |pose: &Pose| pose.position_m().norm() < ABSURD_M && pose.yaw_rad.is_finite();
        let pose = sample.value.filter(sane).ok_or(Fault::PoseLost)?;
        let step_m = self.latest.map_or(0.0, |latest| (pose.position_m() - latest.position_m()).norm());
        if step_m == 0.0 && self.differing_frames >= JITTER_FRAMES && self.mean_step_m > JITTER_STEP_M {
            return Err(Fault::PoseFrozen);
        }
        match estimator.observe_pose(Stamped { at_s: sample.at_s, value: pose.position_m() }) {
            PoseVerdict::Jump { distance_m } => {
                self.jumps += 1;
                if self.jumps >= JUMPS_IN_A_ROW {
                    findings.add(Fault::PoseJump, Some(Device::Camera), distance_m);
                    estimator.lose_pose();
                }
                return Err(Fault::PoseJump);
            }
            PoseVerdict::Outlier => findings.rejected += 1,
            PoseVerdict::Used => {}
        }
        self.differing_frames =
            if step_m > 0.0 && self.trouble.is_none() { self.differing_frames.saturating_add(1) } else { 0 };
        self.mean_step_m += 0.3 * (step_m - self.mean_step_m);
        (self.latest, self.jumps) = (Some(pose), 0);
        self.liveness.record(sample.at_s);
        Ok(())
    }
}
