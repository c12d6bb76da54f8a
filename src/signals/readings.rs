//! What a plant tells the cycle.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{LawInput, Pose, Tilt};

/// A load cell that is faster than this many samples a cycle loses its oldest ones.
pub const MAX_LOADS_PER_CYCLE: usize = 16;
/// The most discs on the table besides the floater.
pub const MAX_BODIES: usize = 6;
/// The most threads between discs.
pub const MAX_LINKS: usize = 8;

/// What arrived since the last cycle, each with its arrival time `at_s` on the cycle's clock.
/// Values are calibrated and in the bench frame.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Readings {
    /// The newest frame. Repeated and reordered frames never get this far.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<PoseSample>,
    /// How much later than the camera's earliest frames `pose` arrived, by the frames' own times. 0 without those.
    #[serde(skip_serializing_if = "is_default")]
    pub pose_late_s: f64,
    /// The newest frame of each further body, in the order of the bench's `[[body]]`.
    #[serde(skip_serializing_if = "is_default")]
    pub bodies: [Option<PoseSample>; MAX_BODIES],
    /// Oldest first.
    #[serde(skip_serializing_if = "ArrayVec::is_empty")]
    pub loads: ArrayVec<LoadSample, MAX_LOADS_PER_CYCLE>,
    /// Where the legs' motors are, which is ahead of the table's lag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tilt: Option<Stamped<Tilt>>,
    /// The free tether length that the spool's position stands for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length_m: Option<Stamped<f64>>,
    /// One for each of [`super::Device::DRIVES`] that was read, with the time of its position or its status,
    /// whichever is older.
    pub drives: [Option<Stamped<DriveCondition>>; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Stamped<Interlocks>>,
    /// Unreadable lines and datagrams, and lost or corrupt replies.
    #[serde(skip_serializing_if = "is_default")]
    pub rejected: u32,
    /// The floater has thrusters, and has answered none of the recent pulses.
    #[serde(skip_serializing_if = "is_default")]
    pub thrusters_silent: bool,
    /// The twin's state is no longer finite.
    #[serde(skip_serializing_if = "is_default")]
    pub twin_diverged: bool,
    /// Deadlines skipped just before this cycle. The runtime fills it in.
    #[serde(skip_serializing_if = "is_default")]
    pub missed_cycles: u32,
    /// The runtime fills it in.
    #[serde(skip_serializing_if = "is_default")]
    pub recorder_failed: bool,
    /// What has come from an external law. The runtime fills it in.
    #[serde(skip)]
    pub law: Option<LawInput>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamped<T> {
    pub at_s: f64,
    pub value: T,
}

/// `None` when the camera sent a frame but does not see the floater.
pub type PoseSample = Stamped<Option<Pose>>;

pub type LoadSample = Stamped<Load>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Load {
    TensionN(f64),
    /// Over or under the range, or the instrument's own error report.
    Overload,
    /// The instrument printed `nan` or `inf`.
    NotFinite,
    /// The instrument printed its start-up banner, so it may have tared under load.
    Restarted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DriveCondition {
    Ready,
    /// With the drive's own code.
    Alarm(u32),
    /// It restarted or was never homed, so its zero is unknown. The plant holds it still.
    Unhomed,
    /// Its enable input is open.
    Disabled,
    /// Its position comes with its two words in the other order.
    Misread,
}

/// An input that is not wired reads as good.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interlocks {
    pub emergency_stop: bool,
    pub air_low: bool,
}

/// For `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
