//! The plant interface, which the twin, the emulator and the hardware implement.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, VariantNames};

use super::{Command, Device, Equipment, Injection, PayloadTruth, Readings, Vec2};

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
    VariantNames,
    EnumMessage,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum PlantKind {
    /// The simulated bench, in this process.
    #[default]
    Twin,
    /// The simulated bench behind real drivers: a pty, UDP and Modbus.
    Emulator,
    /// The devices in the bench file.
    Hardware,
}

/// The control loop's interface to a bench. All methods but [`Self::drivers`] run on the cycle's thread, so
/// they must not block, lock or allocate.
pub trait Plant: Send {
    /// Fills the empty `readings` with what has arrived since the last call. A twin first
    /// advances to `clock_s`, which never goes back but may start anywhere.
    fn sense(&mut self, clock_s: f64, readings: &mut Readings);

    fn actuate(&mut self, command: &Command);

    fn equipment(&self) -> Equipment;

    /// A simulated bench's true state. It is only recorded: the cycle never sees it.
    fn truth(&mut self) -> Option<Truth> {
        None
    }

    /// Tells the twin the mean motion of the emulated orbit, so that each passive body gets its own orbital
    /// forces. No real table can do that.
    fn set_mean_motion(&mut self, _mean_motion_rad_s: f64) {}

    /// Releases a simulated floater. Until then it is held in its initial state.
    fn release(&mut self) {}

    /// Injects a failure, starting now. Real devices ignore it.
    fn inject(&mut self, _injection: &Injection) {}

    /// Prepares for an operator's reset: drops the moves that an alarm held back, and clears a simulated
    /// drive's alarm.
    fn clear_alarms(&mut self) {}

    /// A handle to the device drivers, for other threads. The twin has none.
    fn drivers(&self) -> Option<Arc<dyn Drivers>> {
        None
    }
}

/// The operations on a plant's drivers that other threads may use while the cycle's thread owns the plant.
pub trait Drivers: Send + Sync {
    /// Overrides the cycle: halts the spool and levels every leg that can be trusted. Legs that were never
    /// moved, or were halted by an emergency stop, stay still. Does not block.
    fn force_level(&self);

    /// Overrides the cycle, and any forced levelling: halts every drive. Does not block.
    fn force_halt(&self);

    /// Gives the drives back to the cycle.
    fn end_override(&self);

    /// Clears the drives' own alarms. Blocks for a bounded time.
    fn clear_alarms(&self);

    /// Waits until the drives have confirmed the last command: a move by their replies, and a stop by their
    /// readings. It gives up after 10 s, but a stop goes on being sent for as long as the plant is open.
    fn await_confirmation(&self) -> Result<(), DriveError>;

    /// Whether each leg was last commanded to level, and its own readings have confirmed that.
    fn is_level(&self) -> bool {
        false
    }

    /// Whether a device that has sent nothing yet may still be starting up.
    fn is_starting(&self) -> bool {
        false
    }

    /// Waits briefly for the drives to come to rest, and saves their positions. This writes to the disk.
    fn save_positions(&self) -> Result<(), DriveError>;

    /// A diagnosis for the operator: where the device was looked for, what was seen there, and what to try.
    fn diagnose(&self, device: Device) -> Option<String>;

    /// The time between two commands to the same leg, from the transactions timed so far.
    fn bus_period_s(&self) -> f64;
}

/// Why the drives did not do what was asked of them.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum DriveError {
    /// These drives did not confirm the command. Each comes with its diagnosis.
    #[error("{}", list_unconfirmed(.0))]
    Unconfirmed(Vec<(Device, String)>),
    #[error("a leg did not report that it is level")]
    NotLevel,
    #[error("{device} cannot move: {why}")]
    CannotMove { device: Device, why: String },
    #[error("{device} did not reach its target: {why}")]
    DidNotArrive { device: Device, why: String },
    #[error("a leg is still moving; wait until it stands")]
    StillMoving,
    #[error("the emergency stop is active")]
    EmergencyStop,
    #[error("interrupted")]
    Interrupted,
    #[error("{0}")]
    NotSaved(String),
}

fn list_unconfirmed(drives: &[(Device, String)]) -> String {
    let each = drives.iter().map(|(device, why)| format!("{device} did not confirm ({why})"));
    each.collect::<Vec<_>>().join("; ")
}

/// A simulated bench's true state.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Truth {
    pub position_m: Vec2,
    pub velocity_m_s: Vec2,
    pub tension_n: f64,
    /// The payloads' state, or `None` on a bench without payloads.
    pub payloads: Option<PayloadTruth>,
}
