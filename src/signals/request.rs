//! What an operator or a scenario asks of the cycle.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{Fault, Gains, Goal};

pub type Requests = ArrayVec<Request, 8>;

/// One request to the cycle, already validated and in bench units.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a box would be freed on the cycle's thread")]
pub enum Request {
    /// Arms the bench. It is refused, not remembered, if the bench is not ready.
    Arm,
    /// Marks time zero.
    Start,
    Goal(Goal),
    Spool(SpoolMove),
    /// Replaces the laws' gains.
    Gains(Gains),
    /// From now on, this reading of the load cell is zero. Ignored while armed.
    Tare {
        zero_n: f64,
    },
    /// A safe stop: halt the spool, brake, level.
    Stop,
    /// Levels the table. While armed or running, this is [`Self::Stop`]. While idle or faulted, it
    /// halts the spool and levels without braking, and needs no sensor and no gains. It is ignored
    /// while an emergency stop is latched.
    Level,
    /// Latches a fault found outside the cycle: an operator's emergency stop, a panic on another
    /// thread, or one left on disk by an earlier run.
    Raise(Fault),
    /// Clears the latched faults whose causes have gone.
    Reset,
}

/// A tether length to wind to, and the speed to do it at.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SpoolMove {
    pub length_m: f64,
    pub speed_m_s: f64,
}
