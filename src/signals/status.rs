//! The controller's state, mode and status.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, FromRepr, IntoStaticStr};

use super::{Device, Fault, FaultSet};

/// The controller's state. Its number is stored in recordings.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    FromRepr,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum State {
    #[default]
    Idle = 0,
    Armed = 1,
    Running = 2,
    Stopping = 3,
    Faulted = 4,
}

impl State {
    /// Whether the bench is armed or running, which is when the cycle accepts goals.
    pub fn is_armed(self) -> bool {
        matches!(self, Self::Armed | Self::Running)
    }

    /// Whether the cycle is commanding the drives.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Armed | Self::Running | Self::Stopping)
    }
}

/// The active control mode. Its number is stored in recordings.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumString,
    FromRepr,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[repr(u8)]
pub enum Mode {
    #[default]
    Level = 0,
    Tilt = 1,
    Position = 2,
    Tension = 3,
    Orbit = 4,
    External = 5,
}

/// The controller's status after a tick.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Status {
    pub state: State,
    pub mode: Mode,
    /// The faults that are latched until a reset.
    pub faults: FaultSet,
    /// Why a request to arm would be refused now.
    pub blocker: Option<Blocker>,
    /// Whether both legs now report level. `None` if one is silent, unhomed or has never reported.
    pub level: Option<bool>,
    /// The time since time zero, which the request to start marks.
    pub t_s: Option<f64>,
    /// Each device's health, in the order of [`Device`], or `None` for a device that the plant lacks.
    pub health: [Option<Health>; 6],
}

/// The health of one device.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct Health {
    pub ok: bool,
    /// Time since its last good message, if it ever sent one.
    pub age_s: Option<f64>,
    /// Its recent rate of good messages. This is zero until it is known.
    pub rate_hz: f64,
}

/// A reason why the bench cannot be armed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Blocker {
    /// Nothing usable has come from the device lately.
    Silent(Device),
    Unhomed(Device),
    /// The fault's cause is present, or it is latched.
    Fault {
        fault: Fault,
        device: Option<Device>,
    },
    /// The load cell disagrees with the pose and the tether's length.
    LoadCellZero {
        measured_n: f64,
        expected_n: f64,
    },
    /// The camera reports a position that is off the table.
    OffTable {
        x_m: f64,
        y_m: f64,
    },
    NoGains,
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silent(device) => write!(f, "nothing usable comes from {device}; `tiptilt probe` says why"),
            Self::Unhomed(device) => write!(
                f,
                "the {device} drive does not know its zero; level the table with `tiptilt jog`, then run `tiptilt home`"
            ),
            Self::Fault { fault: Fault::DriveDisabled, device: Some(device) } => {
                write!(f, "fault drive_disabled on {device}, whose enable input is open")
            }
            Self::Fault { fault, device: Some(device) } => write!(f, "fault {fault} on {device}"),
            Self::Fault { fault, device: None } => write!(f, "fault {fault}"),
            Self::LoadCellZero { measured_n, expected_n } => write!(
                f,
                "the load cell reads {measured_n:.3} N where the pose and tether.length_m give {expected_n:.3} N; run `tiptilt calibrate load-cell` with the tether slack, or `tiptilt calibrate tether`"
            ),
            Self::OffTable { x_m, y_m } => write!(
                f,
                "the camera puts the floater at ({x_m:.3}, {y_m:.3}) m, off the table; check its units and up axis, or run `tiptilt calibrate camera`"
            ),
            Self::NoGains => write!(f, "no gains have been loaded"),
        }
    }
}
