//! What an operator or a scenario asks of the cycle.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

use super::{Fault, Gains, Goal, Shaper, is_default};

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
    /// In orbit mode, changes the floater's velocity. One that comes before the release is made at it.
    Burn {
        delta_v_m_s: [f64; 2],
        /// For a burn by thrusters.
        #[serde(default, skip_serializing_if = "is_default")]
        shaper: Shaper,
    },
    /// Has the thrusters hold this yaw, until a goal without feedback comes.
    Yaw {
        yaw_rad: f64,
    },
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
    /// With a law, the most that the law may ask for.
    pub speed_m_s: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub law: Option<SpoolLaw>,
}

/// What sets the spool's speed on its way to a length.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpoolLaw {
    /// In proportion to the length.
    Exponential { rate_per_s: f64 },
    /// In proportion to the length still to go.
    Proportional { rate_per_s: f64 },
    /// Pays out only above this tension, and reels in only below it.
    Threshold { tension_n: f64 },
    /// Kissel's law: the tension follows the length and its rate. A missing gain comes from the orbit.
    Tension { stiffness_n_m: Option<f64>, damping_n_s_m: Option<f64> },
    /// Follows a simulated mass, which the measured tension pulls and `tension_n` holds back. The spool runs `lead_s`
    /// ahead of it, to make up for the delay.
    VirtualMass { mass_kg: f64, tension_n: f64, lead_s: f64 },
}
