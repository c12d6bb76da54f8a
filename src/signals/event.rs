//! What the cycle reports besides its command.

use std::fmt;

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{Blocker, Device, Fault, State};

/// The events of one cycle, with room for every fault at once, and the changes of state that they cause.
pub type Events = ArrayVec<Event, 48>;

/// Something that happened in one cycle.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    StateChanged {
        from: State,
        to: State,
    },
    /// A fault latched. `value` is the measurement that tripped it, in the unit of its limit, or a drive's
    /// alarm code.
    FaultRaised {
        fault: Fault,
        device: Option<Device>,
        value: f64,
    },
    FaultCleared {
        fault: Fault,
    },
    ArmRefused {
        blocker: Blocker,
    },
    /// A request does not apply in the present state, or needs a device that is absent.
    RequestIgnored,
    TetherContact,
    TetherSlack,
    OrbitReleased,
    /// At release time, the floater's position and velocity were this far from the requested release state.
    ReleaseMissed {
        error_m: f64,
        error_m_s: f64,
    },
    SpoolArrived {
        length_m: f64,
    },
    /// Braking timed out with the floater still moving.
    BrakeTimedOut {
        speed_m_s: f64,
    },
    /// The despin timed out with the floater still turning.
    DespinTimedOut {
        rate_deg_s: f64,
    },
    /// A safe stop or a levelling ended. `level` is false if a leg did not confirm it.
    Stopped {
        level: bool,
    },
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::StateChanged { to, .. } => write!(f, "state: {to}"),
            Self::FaultRaised { fault, device: Some(device), .. } => write!(f, "fault {fault} on {device}"),
            Self::FaultRaised { fault, .. } => write!(f, "fault {fault}"),
            Self::FaultCleared { fault } => write!(f, "fault {fault} is cleared"),
            Self::ArmRefused { blocker } => write!(f, "could not arm: {blocker}"),
            Self::RequestIgnored => {
                write!(f, "a request came too late or needs an absent device, and was ignored")
            }
            Self::TetherContact => write!(f, "the tether is taut"),
            Self::TetherSlack => write!(f, "the tether is slack"),
            Self::OrbitReleased => write!(f, "the floater is left to the orbit"),
            Self::ReleaseMissed { error_m, error_m_s } => write!(
                f,
                "at the release, the floater was still {:.1} mm and {:.1} mm/s from its release state",
                error_m * 1e3,
                error_m_s * 1e3
            ),
            Self::SpoolArrived { length_m } => write!(f, "the spool has arrived at {length_m:.4} m"),
            Self::BrakeTimedOut { speed_m_s } => {
                write!(f, "braking ran out of time, with the floater at {:.1} mm/s", speed_m_s * 1e3)
            }
            Self::DespinTimedOut { rate_deg_s } => {
                write!(f, "ending the spin ran out of time, with the floater at {rate_deg_s:.1}°/s")
            }
            Self::Stopped { level: true } => write!(f, "stopped, and level"),
            Self::Stopped { level: false } => write!(f, "stopped, but a leg did not report that it is level"),
        }
    }
}
