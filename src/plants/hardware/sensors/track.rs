//! Tracks one body in a camera's stream.

use super::error::{FrameError, Unseen};
use super::frames::Frame;
use super::order::FrameOrder;
use crate::plants::hardware::plan::CameraFrame;
use crate::signals::Pose;

/// A pose of all zeros is accepted only if the previous pose was within this distance and angle of it.
const ORIGIN_STEP_M: f64 = 0.01;
const ORIGIN_STEP_RAD: f64 = 0.2;

#[derive(Default)]
pub struct Track {
    order: FrameOrder,
    last_seen: Option<Pose>,
}

impl Track {
    /// The body's pose on the bench, or `None` if the frame does not show it. A frame that is not new is refused.
    pub fn follow(
        &mut self,
        frame: &Frame,
        axes: &CameraFrame,
        at_s: f64,
    ) -> Result<Option<Pose>, FrameError> {
        // A frame for another body must not advance this body's frame number.
        let is_numbered = !matches!(frame.sighting, Err(Unseen::Absent { .. } | Unseen::Ambiguous(_)));
        if is_numbered && !self.order.accepts(frame.number, frame.bits, at_s) {
            return Err(FrameError::NotNew(frame.number));
        }
        let pose = (frame.sighting.as_ref().ok().and_then(|sighting| axes.to_bench(*sighting)))
            .filter(|&pose| !frame.is_all_zero || self.last_seen.is_none_or(|last| is_a_step(last, pose)));
        self.last_seen = pose.or(self.last_seen);
        Ok(pose)
    }
}

fn is_a_step(from: Pose, to: Pose) -> bool {
    (to.position_m() - from.position_m()).norm() <= ORIGIN_STEP_M
        && (to.yaw_rad - from.yaw_rad).cos() >= ORIGIN_STEP_RAD.cos()
}
