//! What the cycle reports besides its command.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{Blocker, Device, Fault, State};

/// Room for every fault at once, and the changes of state that they cause.
pub type Events = ArrayVec<Event, 48>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    StateChanged {
        from: State,
        to: State,
    },
    /// `value` is what tripped it, in the unit of the fault's limit, or a drive's alarm code.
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
    /// A goal or spool move came while the cycle was not armed, or needs a device that is absent.
    RequestIgnored,
    TetherContact,
    TetherSlack,
    OrbitReleased,
    SpoolArrived {
        length_m: f64,
    },
    /// Braking ran out of time, and left the floater moving.
    BrakeTimedOut {
        speed_m_s: f64,
    },
    /// A safe stop ended. `level` is false if a leg did not confirm it.
    Stopped {
        level: bool,
    },
}
