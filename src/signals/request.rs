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
    /// In orbit mode, changes the floater's velocity. A burn that is requested before the release is applied
    /// at the release.
    Burn {
        delta_v_m_s: [f64; 2],
        /// The input shaper, which applies only to a burn by thrusters.
        #[serde(default, skip_serializing_if = "is_default")]
        shaper: Shaper,
    },
    /// Makes the thrusters hold this yaw, until the next goal in level or tilt mode.
    Yaw {
        yaw_rad: f64,
    },
    /// Replaces the laws' gains.
    Gains(Gains),
    /// Tares the load cell, so that this reading counts as zero from now on. It is ignored while armed.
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
    /// The speed, or with a spool law the limit on that law's speed.
    pub speed_m_s: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub law: Option<SpoolLaw>,
}

/// A deployment or retrieval law, which sets the spool's speed on its way to a length.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpoolLaw {
    /// The speed is proportional to the length.
    Exponential { rate_per_s: f64 },
    /// The speed is proportional to the length still to go.
    Proportional { rate_per_s: f64 },
    /// Pays out only above this tension, and reels in only below it.
    Threshold { tension_n: f64 },
    /// Kissel's law: the tension is a linear function of the length and its rate. A missing gain is derived
    /// from the orbit's mean motion.
    Tension { stiffness_n_m: Option<f64>, damping_n_s_m: Option<f64> },
    /// The spool follows a simulated mass, which the measured tension pulls against the constant force
    /// `tension_n`. The spool leads the mass by `lead_s`, to compensate for the delay.
    VirtualMass { mass_kg: f64, tension_n: f64, lead_s: f64 },
}
