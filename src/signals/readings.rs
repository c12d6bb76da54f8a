//! The measurements that a plant gives the cycle.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{LawInput, Pose, Tilt};

/// The most load-cell samples in one cycle. If more arrive, the oldest are dropped.
pub const MAX_LOADS_PER_CYCLE: usize = 16;
/// The most passive bodies, which are the discs on the table besides the floater.
pub const MAX_BODIES: usize = 6;
/// The most links, which are the tethers between discs.
pub const MAX_LINKS: usize = 8;

/// The measurements that arrived since the last cycle, each with its arrival time `at_s` on the cycle's
/// clock. Values are calibrated and in the bench frame.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Readings {
    /// The newest camera frame. Repeated and reordered frames have already been dropped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pose: Option<PoseSample>,
    /// The extra latency of `pose` over the camera's fastest frames, by the frames' own timestamps. It is 0
    /// if the frames have none.
    #[serde(skip_serializing_if = "is_default")]
    pub pose_late_s: f64,
    /// The newest frame of each passive body, in the order of the bench's `[[body]]`.
    #[serde(skip_serializing_if = "is_default")]
    pub bodies: [Option<PoseSample>; MAX_BODIES],
    /// The load-cell samples, oldest first.
    #[serde(skip_serializing_if = "ArrayVec::is_empty")]
    pub loads: ArrayVec<LoadSample, MAX_LOADS_PER_CYCLE>,
    /// The tilt that the legs' motor positions give. The table follows it with a lag.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tilt: Option<Stamped<Tilt>>,
    /// The free tether length, from the spool's position.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length_m: Option<Stamped<f64>>,
    /// The condition of each of [`super::Device::DRIVES`] that was read. Its time is that of the drive's
    /// position or of its status, whichever is older.
    pub drives: [Option<Stamped<DriveCondition>>; 3],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Stamped<Interlocks>>,
    /// The number of unreadable lines and datagrams, and of lost or corrupt replies.
    #[serde(skip_serializing_if = "is_default")]
    pub rejected: u32,
    /// The floater has thrusters, and has answered none of the recent pulses.
    #[serde(skip_serializing_if = "is_default")]
    pub thrusters_silent: bool,
    /// The twin's state is no longer finite.
    #[serde(skip_serializing_if = "is_default")]
    pub twin_diverged: bool,
    /// The number of deadlines that were skipped just before this cycle. The runtime fills it in.
    #[serde(skip_serializing_if = "is_default")]
    pub missed_cycles: u32,
    /// The recorder cannot write, or has lost entries. The runtime fills it in.
    #[serde(skip_serializing_if = "is_default")]
    pub recorder_failed: bool,
    /// The input from an external law. The runtime fills it in.
    #[serde(skip)]
    pub law: Option<LawInput>,
}

/// A value with its timestamp.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Stamped<T> {
    pub at_s: f64,
    pub value: T,
}

/// A camera frame. Its value is `None` if the camera does not see the floater in it.
pub type PoseSample = Stamped<Option<Pose>>;

pub type LoadSample = Stamped<Load>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Load {
    TensionN(f64),
    /// The load is out of range, or the instrument reported an error.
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
    /// The drive has an alarm, with this code of its own.
    Alarm(u32),
    /// It restarted or was never homed, so its zero is unknown. The plant holds it still.
    Unhomed,
    /// Its enable input is open.
    Disabled,
    /// The two words of its position arrive in the opposite order to the profile's.
    Misread,
}

/// The state of the interlock inputs. An input that is not wired reads as inactive.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Interlocks {
    pub emergency_stop: bool,
    pub air_low: bool,
}

/// Whether a value equals its type's default, for `skip_serializing_if`.
pub fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
