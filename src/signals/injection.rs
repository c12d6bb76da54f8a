//! Failures that a scenario can inject into the twin and the emulator.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, EnumMessage};

use super::Device;

/// One injected failure.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Injection {
    pub kind: InjectionKind,
    /// The affected device, or `None` for a kind that concerns no device.
    pub device: Option<Device>,
    /// How long the failure lasts. With `None` it lasts indefinitely.
    pub duration_s: Option<f64>,
    /// The size of the failure, in the unit that its kind names.
    pub amount: f64,
}

impl Injection {
    /// The injection that cancels this one, by replacing it with one of zero duration.
    pub fn ending(self) -> Self {
        Self { duration_s: Some(0.0), ..self }
    }
}

impl fmt::Display for Injection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        self.kind.amount_unit(self.device).map_or(Ok(()), |unit| write!(f, " of {} {unit}", self.amount))?;
        self.device.map_or(Ok(()), |device| write!(f, " on {device}"))
    }
}

/// How long a kind of failure lasts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Persistence {
    /// It happens once.
    Momentary,
    /// It lasts for its duration, or until it is cancelled.
    Timed,
    /// It lasts until the plant is restarted.
    Permanent,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, EnumIter, EnumMessage,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum InjectionKind {
    /// The device sends and answers nothing. A silent drive obeys nothing either.
    Silence,
    /// The device's port or connection goes away, and returns afterwards.
    Unplug,
    /// The device's bytes are garbled.
    Corrupt,
    /// The sensor keeps sending new messages with its last value.
    Freeze,
    /// The camera keeps sending the same frame, number included.
    Repeat,
    /// The camera sends frames without the floater.
    Lose,
    /// Extra noise with a standard deviation of `amount` metres or newtons.
    Noise,
    /// One sample is off by `amount` metres or newtons.
    Spike,
    /// Every sample is off by `amount` metres or newtons.
    Offset,
    /// Samples arrive `amount` seconds later.
    Delay,
    /// The load cell reports an overload.
    Overload,
    /// The load cell prints `nan`.
    NotFinite,
    /// The load cell or drive loses power for a moment, and its zero with it.
    Restart,
    /// One reply of the drive comes `amount` seconds late.
    LateReply,
    /// The drive raises an alarm and stops.
    Alarm,
    /// The drive answers, but its motor does not turn.
    Stall,
    /// The leg tilts the table the wrong way, and reports the right one.
    Reverse,
    /// The tether is cut.
    CutTether,
    /// The floater stops where it is, as if snagged or without air.
    Snag,
    /// The floater's velocity changes by `amount` m/s along x.
    Push,
    /// The air-pressure input drops, and the floater settles on the table.
    AirLoss,
    /// The emergency-stop input opens.
    EmergencyStop,
    /// The loop misses its deadlines, running one cycle in `amount` seconds.
    SlowLoop,
    /// The recorder reports that it cannot write.
    RecorderFailure,
    /// The twin's state stops being finite.
    Diverge,
    /// The drive hears and obeys, but no reply comes back.
    LoseReplies,
    /// The drive refuses reads of its position.
    RefusePosition,
    /// The drive refuses reads of its status.
    RefuseStatus,
    /// The drive acknowledges its next move to count 0, and ignores it.
    IgnoreMove,
    /// The drive's enable input opens.
    Disable,
}

impl InjectionKind {
    /// The devices that this can happen to. Empty if it concerns none.
    pub fn devices(self) -> &'static [Device] {
        use Device::*;
        match self {
            Self::Silence | Self::Unplug | Self::Corrupt => &[Camera, LoadCell, Roll, Pitch, Spool, Inputs],
            Self::Freeze | Self::Noise | Self::Spike | Self::Offset | Self::Delay => &[Camera, LoadCell],
            Self::Repeat | Self::Lose => &[Camera],
            Self::Overload | Self::NotFinite => &[LoadCell],
            Self::Restart => &[LoadCell, Roll, Pitch, Spool],
            Self::LateReply
            | Self::Alarm
            | Self::Stall
            | Self::LoseReplies
            | Self::RefusePosition
            | Self::RefuseStatus
            | Self::IgnoreMove
            | Self::Disable => &[Roll, Pitch, Spool],
            Self::Reverse => &[Roll, Pitch],
            Self::CutTether
            | Self::Snag
            | Self::Push
            | Self::AirLoss
            | Self::EmergencyStop
            | Self::SlowLoop
            | Self::RecorderFailure
            | Self::Diverge => &[],
        }
    }

    /// The unit of this kind's `amount`, or `None` if it takes no amount.
    pub fn amount_unit(self, device: Option<Device>) -> Option<&'static str> {
        match self {
            Self::Noise | Self::Spike | Self::Offset if device == Some(Device::LoadCell) => Some("N"),
            Self::Noise | Self::Spike | Self::Offset => Some("m"),
            Self::Delay | Self::LateReply | Self::SlowLoop => Some("s"),
            Self::Push => Some("m/s"),
            _ => None,
        }
    }

    pub fn needs_amount(self) -> bool {
        self.amount_unit(None).is_some()
    }

    pub fn persistence(self) -> Persistence {
        match self {
            Self::Spike | Self::Restart | Self::LateReply | Self::Push => Persistence::Momentary,
            Self::CutTether | Self::Diverge => Persistence::Permanent,
            _ => Persistence::Timed,
        }
    }
}
