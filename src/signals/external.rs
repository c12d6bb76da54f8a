//! The messages between the cycle and an external control law, which the user supplies.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Fault, Signal, SignalError, SignalName, SignalTable};

/// The most values that a law may log.
pub const MAX_LOGGED: usize = 32;
/// The prefix of logged signals: a value that a law logs as `cost` becomes the signal `law_cost`.
pub const LOGGED_PREFIX: &str = "law_";

/// The estimates, measurements and references that the external law gets once in each of its periods. A
/// quantity that the bench or the step does not have is `None`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct Observation {
    /// The sequence number, which counts a run's observations from 0.
    pub seq: u64,
    #[serde(skip)]
    pub clock_s: f64,
    pub t_s: Option<f64>,
    pub position_m: [f64; 2],
    pub velocity_m_s: [f64; 2],
    pub yaw_rad: Option<f64>,
    pub yaw_rate_rad_s: Option<f64>,
    pub tension_n: Option<f64>,
    pub length_m: Option<f64>,
    pub length_rate_m_s: Option<f64>,
    pub measured_position_m: Option<[f64; 2]>,
    pub measured_tension_n: Option<f64>,
    pub target_m: Option<[f64; 2]>,
    pub target_tension_n: Option<f64>,
    /// The yaw reference. It is omitted unless the step has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_yaw_rad: Option<f64>,
    /// Whether the floater is docked. It is omitted on a bench without a dock.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub docked: Option<bool>,
}

/// The external law's command in answer to one observation.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Reply {
    pub seq: u64,
    pub accel_m_s2: [f64; 2],
    /// The spool's speed, positive to pay out. With `None`, the scenario's steps control the spool.
    pub spool_speed_m_s: Option<f64>,
    /// The thrusters' force, in the floater's body frame.
    pub force_n: Option<[f64; 2]>,
    /// The thrusters' torque. With `None`, the scenario's steps control the yaw.
    pub torque_n_m: Option<f64>,
}

impl Reply {
    pub fn is_finite(&self) -> bool {
        let thrust = self.force_n.iter().flatten().chain(&self.torque_n_m);
        self.accel_m_s2.iter().chain(&self.spool_speed_m_s).chain(thrust).all(|value| value.is_finite())
    }
}

/// A cycle's input from the external law.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum LawInput {
    Reply(Reply),
    /// The link has failed permanently. This fault is raised if the law is in command.
    Failed(Fault),
}

/// The status of the link to the external law.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct LinkStatus {
    pub state: LinkState,
    /// The time from an observation to the cycle in which its reply took effect, for the latest reply.
    pub delay_s: Option<f64>,
    /// The time from sending that observation to reading its reply. Null in lockstep.
    pub round_trip_s: Option<f64>,
    /// The number of messages in this run that were ignored for an old `seq` or a wrong source address.
    pub ignored: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkState {
    /// No run is using the law.
    #[default]
    Idle,
    /// The law has answered the hello, and is not in command.
    Ready,
    /// The law is in command.
    Running,
    /// The law was late, sent something invalid or exited.
    Failed,
}

impl LinkStatus {
    /// The names and meanings of the link's signals, in the order of [`Self::values`].
    const SIGNALS: [(&str, &str); 3] = [
        (
            "controller_delay_s",
            "From an observation to the cycle in which the external law's reply took effect",
        ),
        ("controller_round_trip_s", "From sending an observation to reading its reply; empty in lockstep"),
        ("controller_ignored", "Messages so far with an old `seq` or from another address"),
    ];

    /// Adds the link's signals to `table`, unless it already has them.
    pub fn add_signals(table: &mut SignalTable) -> Result<[Signal; 3], SignalError> {
        let [delay, round_trip, ignored] =
            Self::SIGNALS.map(|(name, meaning)| find_or_add(table, name, meaning));
        Ok([delay?, round_trip?, ignored?])
    }

    pub fn values(&self) -> [Option<f64>; 3] {
        [self.delay_s, self.round_trip_s, Some(self.ignored.into())]
    }
}

/// The signal of the value that a law logs as `name`. It is added if the table lacks it.
pub fn logged_signal(table: &mut SignalTable, name: &str) -> Result<Signal, SignalError> {
    find_or_add(table, &format!("{LOGGED_PREFIX}{name}"), "Logged by the external law")
}

fn find_or_add(table: &mut SignalTable, name: &str, meaning: &str) -> Result<Signal, SignalError> {
    table.find(name.parse::<SignalName>()?).map_or_else(|| table.add(name, meaning), Ok)
}
