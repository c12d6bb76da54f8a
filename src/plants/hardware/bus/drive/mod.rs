//! One drive on a bus: its known state, and whether it is answering.

mod commands;
mod readings;

use std::sync::Arc;

use triple_buffer::{Input, Output};

use super::progress::Progress;
use super::state::{Action, DriveState, TimedAction};
use super::zero::{DITHER_COUNTS, RestartSigns};
use crate::plants::hardware::context::DriverContext;
use crate::plants::hardware::modbus::LinkError;
use crate::plants::hardware::plan::DrivePlan;
use crate::signals::{Device, DriveCondition, Tilt};

/// The shortest time in which a drive can restart.
const RESTART_S: f64 = 0.3;
/// The default arrival tolerance, as a tilt for a leg and as a length for the spool. A profile can override
/// it.
const ARRIVAL_DEG: f64 = 0.02;
const ARRIVAL_TETHER_M: f64 = 50e-6;

#[derive(Debug, Clone, Copy)]
pub struct DriveSample {
    /// The time of its position or of its status, whichever is older.
    pub at_s: f64,
    pub condition: DriveCondition,
    /// The last trusted position. `position_at_s` is the time of the latest position reading.
    pub position_m: f64,
    pub position_at_s: f64,
}

pub struct Drive {
    plan: DrivePlan,
    context: Arc<DriverContext>,
    demands: Output<TimedAction>,
    samples: Input<Option<DriveSample>>,
    /// The action that levels this leg, or `None` for the spool.
    level: Option<Action>,
    tolerance_counts: u32,
    progress: Progress,
    position_m: f64,
    position_at_s: Option<f64>,
    status_at_s: f64,
    /// When the drive last replied, even if with an exception.
    heard_s: f64,
    /// The signs of a restart that have been seen since the position was last read.
    signs: RestartSigns,
    /// Whether the drive has lost its zero or left the range of its moves, and has not yet acknowledged a
    /// halt.
    must_halt: bool,
    /// Whether the profile's `enable` writes have been acknowledged.
    enabled: bool,
    /// The accumulated rounding error in the speed, which later moves make up for.
    speed_remainder: f64,
    counter: u16,
    heartbeat_s: f64,
}

impl Drive {
    pub fn new(
        plan: DrivePlan,
        context: Arc<DriverContext>,
        demands: Output<TimedAction>,
        samples: Input<Option<DriveSample>>,
    ) -> Self {
        let legs = context.plan.legs.as_ref().filter(|_| plan.device != Device::Spool);
        let arrival_m =
            legs.map_or(ARRIVAL_TETHER_M, |legs| legs.arm_m(plan.index()) * ARRIVAL_DEG.to_radians());
        let usual_counts = (arrival_m * plan.counts_per_m.abs()) as u32;
        let tolerance_counts = plan.profile.tolerance_counts.unwrap_or(usual_counts).max(DITHER_COUNTS);
        let has_commanded = plan.profile.commanded_position.is_some();
        Self {
            level: context.leg_actions(Tilt::LEVEL).get(plan.index()).copied(),
            progress: Progress::new(if has_commanded { DITHER_COUNTS } else { tolerance_counts }),
            tolerance_counts,
            plan,
            context,
            demands,
            samples,
            position_m: 0.0,
            position_at_s: None,
            status_at_s: f64::MIN,
            heard_s: f64::MIN,
            signs: RestartSigns::default(),
            must_halt: false,
            enabled: false,
            speed_remainder: 0.0,
            counter: 0,
            heartbeat_s: f64::MIN,
        }
    }

    pub fn device(&self) -> Device {
        self.plan.device
    }

    fn is_answering(&self) -> bool {
        self.now_s() - self.heard_s < RESTART_S
    }

    /// Whether the drive is answering, and cannot have restarted since its position was last read.
    fn is_in_touch(&self) -> bool {
        self.is_answering() && !self.signs.any()
    }

    fn note_reply<T>(&mut self, result: Result<T, LinkError>) -> Result<T, LinkError> {
        if result.as_ref().err().is_none_or(LinkError::is_answer) {
            self.signs.was_silent |= !self.is_answering();
            self.heard_s = self.now_s();
        }
        result
    }

    fn now_s(&self) -> f64 {
        self.context.clock.now_s()
    }

    fn state<T>(&self, with: impl FnOnce(&mut DriveState) -> T) -> T {
        with(&mut self.context.table().drives[self.plan.index()])
    }
}
