//! The commands that the control cycle sends to a plant.

use serde::{Deserialize, Serialize};

use super::{Tilt, is_default};

/// One cycle's command to the legs, the spool and the thrusters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub legs: Motion<Tilt>,
    pub spool: Motion<SpoolTarget>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub thrust: Thrust,
}

impl Command {
    /// Stops every drive where it is, and ends the thrust.
    pub const HALT: Self = Self { legs: Motion::Halt, spool: Motion::Halt, thrust: Thrust::OFF };

    /// A command that moves only the legs.
    #[cfg(test)]
    pub fn tilt_to(tilt: Tilt) -> Self {
        Self { legs: Motion::MoveTo(tilt), ..Self::default() }
    }
}

/// The force and torque commanded of the floater's thrusters. It holds until the next command.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Thrust {
    /// The force in the floater's body frame, which is aligned with the bench frame at zero yaw.
    pub force_n: [f64; 2],
    /// The torque, positive counter-clockwise when seen from above.
    pub torque_n_m: f64,
}

impl Thrust {
    pub const OFF: Self = Self { force_n: [0.0; 2], torque_n_m: 0.0 };

    /// The force along x and y, and the torque.
    pub fn as_array(self) -> [f64; 3] {
        [self.force_n[0], self.force_n[1], self.torque_n_m]
    }

    pub fn from_array([x_n, y_n, torque_n_m]: [f64; 3]) -> Self {
        Self { force_n: [x_n, y_n], torque_n_m }
    }
}

/// The command to one actuator.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Motion<T> {
    /// Send nothing: the drive finishes its last move and stays there.
    #[default]
    Idle,
    /// Move to a target. The target is absolute, so that a dead controller cannot leave a motor running.
    MoveTo(T),
    /// Stop at once, wherever the drive is.
    Halt,
}

/// The spool's setpoint. The spool turns toward `length_m` at `speed_m_s`, and stops abruptly if it gets
/// there. The setpoint leads by a fraction of a second, so that the spool turns smoothly between two updates
/// of a slow bus.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SpoolTarget {
    pub length_m: f64,
    /// The magnitude of the speed, so never negative.
    pub speed_m_s: f64,
}
