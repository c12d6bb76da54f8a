//! The camera's faults: stale, lost, frozen, late or jumping.

use super::Findings;
use super::liveness::Liveness;
use crate::controller::estimation::{Estimate, Estimator, PoseVerdict};
use crate::settings::Bench;
use crate::signals::{Device, Fault, Pose, PoseSample, Readings, Stamped, Vec2};

const JUMPS_IN_A_ROW: u32 = 3;
/// A camera counts as always noisy after this many consecutive frames that all differ, by `JITTER_STEP_M` on
/// average. One that rounds its output may repeat a pose even when healthy.
const JITTER_FRAMES: u32 = 15;
const JITTER_STEP_M: f64 = 5e-6;
/// An unchanged pose counts as frozen once the model says that the floater has moved by this many of the
/// camera's smallest steps, and by at least `FROZEN_M`.
const FROZEN_STEPS: f64 = 3.0;
const FROZEN_M: f64 = 0.003;
/// Within this of a rail, the rail may be holding the floater.
const NEAR_RAIL_M: f64 = 0.005;
/// How long a pose must be unchanged before `not_following_tilt` is blamed on a frozen camera.
const STANDING_S: f64 = 0.4;
/// How long frames must stay late before that is a fault. A burst of late frames catches up sooner.
const LATE_FOR_S: f64 = 0.25;
const MAX_LATE_S: f64 = 1.0;
/// The bound on a position. It is beyond any real one, and its square does not overflow.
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
    smallest_step_m: f64,
    /// Whether two frames in a row have had the same pose, as those of a camera that rounds do.
    has_repeated: bool,
    /// The time of the pose's last change. `coast` is the modelled motion since then.
    changed_s: f64,
    coast: Option<Coast>,
    /// The time from which an unchanged pose counts as frozen.
    frozen_from_s: f64,
    /// The time since which every frame has been too late, and the newest frame's lateness.
    late: Option<(f64, f64)>,
    late_limit_s: f64,
    /// How much later than in the model a move may appear in the frames, beyond the age that `liveness`
    /// allows.
    allowance_s: f64,
    disturbance_limit_m_s2: f64,
    reach_m: Vec2,
}

/// The floater's motion since the pose last changed, by the model alone.
#[derive(Debug, Clone, Copy)]
struct Coast {
    moved_m: Vec2,
    velocity_m_s: Vec2,
    drift_m_s2: Vec2,
    duration_s: f64,
}

impl PoseWatch {
    pub fn new(bench: &Bench) -> Self {
        let (limits, camera) = (&bench.limits, &bench.camera.model);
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
            smallest_step_m: limits.pose_jump_m / 2.0 / FROZEN_STEPS,
            has_repeated: false,
            changed_s: 0.0,
            coast: None,
            frozen_from_s: f64::INFINITY,
            late: None,
            late_limit_s: limits.pose_delay_s,
            allowance_s: (camera.delay_s + 2.0 / camera.rate_hz + bench.table.lag_s / 2.0
                - limits.pose_age_s)
                .max(0.0),
            disturbance_limit_m_s2: limits.disturbance_m_s2,
            reach_m: bench.reach_m(),
        }
    }

    pub fn latest(&self) -> Option<Pose> {
        self.latest
    }

    /// Whether the newest frame was valid.
    pub fn is_believed(&self) -> bool {
        self.trouble.is_none()
    }

    /// Screens the new frame, and gives it to the estimator if it is valid. If valid poses have stopped, the
    /// estimator loses its pose.
    pub fn observe(
        &mut self,
        clock_s: f64,
        readings: &Readings,
        estimator: &mut Estimator,
        findings: &mut Findings,
    ) {
        if let Some(sample) = readings.pose {
            let late_s = if readings.pose_late_s > 0.0 { readings.pose_late_s.min(MAX_LATE_S) } else { 0.0 };
            let since_s = self.late.map_or(sample.at_s, |(since_s, _)| since_s);
            self.late = (late_s > self.late_limit_s).then_some((since_s, late_s));
            self.frames.record(sample.at_s);
            self.trouble = self.screen(sample, late_s, estimator, findings).err();
            self.bad_frames = if self.trouble.is_some() { self.bad_frames.saturating_add(1) } else { 0 };
            findings.rejected += u32::from(self.trouble.is_some());
        }
        if let Some(age_s) = self.liveness.overdue_s(clock_s) {
            // A single bad frame before a silence does not decide which fault is raised.
            let talking = self.bad_frames >= 2 && self.frames.overdue_s(clock_s).is_none();
            findings.add(
                self.trouble.filter(|_| talking).unwrap_or(Fault::PoseStale),
                Some(Device::Camera),
                age_s,
            );
            estimator.lose_pose();
        } else if let Some((_, late_s)) = self.late.filter(|(since_s, _)| clock_s - since_s > LATE_FOR_S) {
            findings.add(Fault::PoseLate, Some(Device::Camera), late_s);
        }
    }

    /// Detects a pose that stays the same while the floater must have moved. A camera that rounds to its
    /// pixels repeats poses even when healthy, so repeats alone prove nothing.
    pub fn follow_motion(
        &mut self,
        clock_s: f64,
        estimate: &Estimate,
        elapsed_s: f64,
        findings: &mut Findings,
    ) {
        let coast = self.coast.get_or_insert(Coast {
            moved_m: Vec2::zeros(),
            velocity_m_s: estimate.velocity_m_s,
            drift_m_s2: estimate.drift_m_s2(),
            duration_s: 0.0,
        });
        coast.velocity_m_s += (estimate.table_m_s2 + estimate.thrust_m_s2 + coast.drift_m_s2) * elapsed_s;
        coast.moved_m += coast.velocity_m_s * elapsed_s;
        coast.duration_s += elapsed_s;

        let tether = &estimate.tether;
        let held_m = if tether.near_end {
            tether.direction * coast.moved_m.dot(&tether.direction)
        } else {
            Vec2::zeros()
        };
        let is_by_rail = (estimate.position_m.abs() - self.reach_m).max() > -NEAR_RAIL_M;
        let uncertainty_m = self.disturbance_limit_m_s2 * coast.duration_s.powi(2) / 2.0;
        let visible_m = FROZEN_M.max(FROZEN_STEPS * self.smallest_step_m);
        if !is_by_rail && (coast.moved_m - held_m).norm() > visible_m + uncertainty_m {
            self.frozen_from_s = self.frozen_from_s.min(clock_s + self.allowance_s);
        }
        if clock_s - self.changed_s > STANDING_S {
            findings.blame(Fault::NotFollowingTilt, Fault::PoseFrozen, Device::Camera);
        }
    }

    /// Discards the modelled motion, which is not valid for a floater that is in contact or was moved by hand
    /// before arming.
    pub fn forget(&mut self) {
        self.coast = None;
    }

    #[inline(never)]
    fn screen(
        &mut self,
        sample: PoseSample,
        late_s: f64,
        estimator: &mut Estimator,
        findings: &mut Findings,
    ) -> Result<(), Fault> {
        let sane = |pose: &Pose| pose.position_m().norm() < ABSURD_M && pose.yaw_rad.is_finite();
        let pose = sample.value.filter(sane).ok_or(Fault::PoseLost)?;
        let step_m = self.latest.map_or(0.0, |latest| (pose.position_m() - latest.position_m()).norm());
        let always_jittered = self.differing_frames >= JITTER_FRAMES && self.mean_step_m > JITTER_STEP_M;
        if step_m == 0.0 && (always_jittered || sample.at_s >= self.frozen_from_s) {
            return Err(Fault::PoseFrozen);
        }
        match estimator.observe_pose(Stamped { at_s: sample.at_s - late_s, value: pose.position_m() }) {
            PoseVerdict::Jump { .. } if step_m == 0.0 => return Err(Fault::PoseFrozen),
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
        self.has_repeated |= step_m == 0.0 && self.latest.is_some();
        if step_m > 0.0 {
            self.smallest_step_m = self.smallest_step_m.min(step_m);
            if self.has_repeated {
                estimator.set_resolution(self.smallest_step_m);
            }
            (self.changed_s, self.coast, self.frozen_from_s) = (sample.at_s, None, f64::INFINITY);
        }
        self.mean_step_m += 0.3 * (step_m - self.mean_step_m);
        (self.latest, self.jumps) = (Some(pose), 0);
        self.liveness.record(sample.at_s);
        Ok(())
    }
}
