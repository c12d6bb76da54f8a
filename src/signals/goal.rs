//! Goals: the control modes, with their references.

use arrayvec::ArrayVec;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{EnumMessage, EnumString, VariantNames};

use super::{Mode, Shaper, is_default};

pub const MAX_WAYPOINTS: usize = 32;

/// A mode of control, with its reference.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a box would be freed on the cycle's thread")]
pub enum Goal {
    Level,
    /// Follow a roll and a pitch, in radians.
    Tilt(Trajectory),
    /// Follow an x and a y, in metres.
    Position {
        #[serde(rename = "profile")]
        trajectory: Trajectory,
        law: PositionLaw,
        orbit: Option<Orbit>,
    },
    /// Hold the tension in the trajectory's first component, in newtons, with the floater on the line from
    /// the anchor through `toward_m`.
    Tension {
        #[serde(rename = "profile")]
        trajectory: Trajectory,
        toward_m: [f64; 2],
        orbit: Option<Orbit>,
    },
    /// Apply only the orbital forces: from the release on, or at once if there is no release.
    Orbit {
        orbit: Orbit,
        release: Option<Release>,
    },
    /// Follow the external law. It is given these references, which are as in position and tension mode.
    External {
        position: Option<Trajectory>,
        tension: Option<Trajectory>,
        orbit: Option<Orbit>,
    },
}

impl Goal {
    pub fn mode(&self) -> Mode {
        match self {
            Self::Level => Mode::Level,
            Self::Tilt(_) => Mode::Tilt,
            Self::Position { .. } => Mode::Position,
            Self::Tension { .. } => Mode::Tension,
            Self::Orbit { .. } => Mode::Orbit,
            Self::External { .. } => Mode::External,
        }
    }

    /// The orbit whose forces are added to the control law's output.
    pub fn orbit(&self) -> Option<Orbit> {
        match self {
            Self::Level | Self::Tilt(_) => None,
            Self::Position { orbit, .. } | Self::Tension { orbit, .. } | Self::External { orbit, .. } => {
                *orbit
            }
            Self::Orbit { orbit, .. } => Some(*orbit),
        }
    }
}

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
    EnumString,
    VariantNames,
    EnumMessage,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PositionLaw {
    #[default]
    Lqr,
    Pid,
}

/// A Hill-Clohessy-Wiltshire force field: x is radial and y is along-track.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Orbit {
    pub mean_motion_rad_s: f64,
    /// The point on the bench that represents the reference orbit.
    pub origin_m: [f64; 2],
}

/// The time and the state at which the floater is released into free orbital motion.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Release {
    pub after_s: f64,
    /// How long before the release the floater starts to track the orbit.
    pub run_up_s: f64,
    pub position_m: [f64; 2],
    pub velocity_m_s: [f64; 2],
}

/// A time-varying reference: a path from the present value through the waypoints, plus an optional sine.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Trajectory {
    pub waypoints: ArrayVec<Waypoint, MAX_WAYPOINTS>,
    /// Whether each segment has a minimum-jerk profile instead of a constant speed.
    pub eased: bool,
    /// Whether the waypoints are the evenly spaced control points of a quintic B-spline instead.
    #[serde(default, skip_serializing_if = "is_default")]
    pub spline: bool,
    pub wave: Option<Wave>,
    /// The input shaper. It applies to the path, and not to the sine.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shaper: Shaper,
}

impl Trajectory {
    pub fn step_to(value: [f64; 2]) -> Self {
        Self { waypoints: [Waypoint { after_s: 0.0, value }].into_iter().collect(), ..Self::default() }
    }
}

/// A value that a trajectory reaches, and when.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Waypoint {
    /// The time from the start of the goal.
    pub after_s: f64,
    pub value: [f64; 2],
}

/// A sine that is added to a trajectory.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Wave {
    pub amplitude: [f64; 2],
    pub frequency_hz: f64,
    pub chirp: Option<Chirp>,
}

/// A linear frequency sweep. After it, the sine ends at its next zero crossing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Chirp {
    pub end_frequency_hz: f64,
    pub duration_s: f64,
}
