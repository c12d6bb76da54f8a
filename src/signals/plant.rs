//! What the twin, the emulator and the hardware have in common.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, VariantNames};

use super::{Command, Device, Equipment, Injection, Readings, Vec2};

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

/// A bench, as the loop sees it. The first six methods run on the cycle's thread, so they must
/// not block, lock or allocate.
pub trait Plant: Send {
    /// Fills the empty `readings` with what has arrived since the last call. A twin first
    /// advances to `clock_s`, which never goes back but may start anywhere.
    fn sense(&mut self, clock_s: f64, readings: &mut Readings);

    fn actuate(&mut self, command: &Command);

    fn equipment(&self) -> Equipment;

    /// For the record only: the cycle never sees it.
    fn truth(&mut self) -> Option<Truth> {
        None
    }

    /// Lets a simulated floater go. Until then it is held in its starting state.
    fn release(&mut self) {}

    /// Takes effect from now. Real devices ignore it.
    fn inject(&mut self, _injection: &Injection) {}

    /// Where the device was looked for, what was seen there, and what to try.
    fn diagnose(&self, _device: Device) -> Option<String> {
        None
    }

    /// A way to stop the bench from another thread, for when the cycle's thread cannot.
    fn failsafe(&self) -> Option<Arc<dyn Failsafe>> {
        None
    }

    /// Clears the drives' alarms, after an operator's reset. May block briefly.
    fn clear_alarms(&mut self) {}

    /// Waits, for a bounded time, until the drives have acknowledged the last command, and saves
    /// what must outlive the process. The error names those that did not. The plant stays usable.
    fn settle(&mut self) -> Result<(), String> {
        Ok(())
    }
}

pub trait Failsafe: Send + Sync {
    /// Halts the spool and levels every leg that can be trusted, ignoring the cycle's commands
    /// from now on. Legs that were never moved, or were halted by an emergency stop, stay still.
    /// Blocks for a bounded time; the error names the drives that did not acknowledge.
    fn level(&self) -> Result<(), String>;
}

/// A simulated bench's real state.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Truth {
    pub position_m: Vec2,
    pub velocity_m_s: Vec2,
    pub tension_n: f64,
}
