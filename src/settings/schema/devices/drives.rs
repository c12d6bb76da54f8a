//! The legs, the spool and the interlock inputs.

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ModbusLink, ModbusTable};
use crate::signals::Device;

/// The legs and the spool, on Modbus.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drives {
    /// The drive profile: `leadshine-rs`, `oriental-az`, `generic`, or a file's path relative to the bench
    /// file's folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    /// The Modbus transport that the emulator serves. On hardware, `port` selects RTU and `address` selects
    /// TCP.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<LinkKind>,
    #[serde(flatten)]
    pub bus: ModbusLink,
    /// The legs have absolute encoders that read zero at level, so they need no homing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zero_is_level: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll: Option<Leg>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pitch: Option<Leg>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spool: Option<Motor>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<Inputs>,
}

impl Drives {
    /// Makes absolute each profile path that names a file relative to the bench file, including paths from a
    /// flag or a variable.
    pub fn anchor_profiles(&mut self, bench_path: &Path) {
        let legs = self.roll.iter_mut().chain(&mut self.pitch).map(|leg| &mut leg.motor);
        let own = legs.chain(&mut self.spool).map(|motor| &mut motor.profile);
        for name in own.chain([&mut self.profile]).flatten() {
            let path = bench_path.parent().unwrap_or(bench_path).join(&*name).canonicalize();
            if let Some(path) = path.ok().filter(|path| path.is_file()) {
                *name = path.display().to_string();
            }
        }
    }

    pub fn motor(&self, device: Device) -> Option<&Motor> {
        match device {
            Device::Roll => self.roll.as_ref().map(|leg| &leg.motor),
            Device::Pitch => self.pitch.as_ref().map(|leg| &leg.motor),
            Device::Spool => self.spool.as_ref(),
            Device::Camera | Device::LoadCell | Device::Inputs => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LinkKind {
    Tcp,
    Rtu,
}

/// One drive. It uses the bus and the profile of `[drives]`, unless it names its own.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Motor {
    /// Its Modbus unit id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 255))]
    pub unit: Option<u8>,
    /// Counts per metre of leg extension, or of tether paid out. A negative value reverses the drive.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = -1e10, max = 1e10))]
    pub counts_per_m: Option<f64>,
    /// Counts per motor revolution, if that differs from the profile's value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 100_000_000))]
    pub counts_per_turn: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<String>,
    #[serde(flatten)]
    pub bus: ModbusLink,
}

/// A linear leg under the table.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Leg {
    #[serde(flatten)]
    pub motor: Motor,
    /// The lever arm from the pivot, for a leg that turns the table about one axis: extension = arm ×
    /// tan(angle).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.005, max = 20))]
    pub arm_m: Option<f64>,
    /// The point at which the leg lifts the table, relative to the pivot, in the bench frame. Give it instead
    /// of `arm_m`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(inner(range(min = -20, max = 20)))]
    pub at_m: Option<[f64; 2]>,
    /// The least and greatest extension from its zero.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(inner(range(min = -10, max = 10)))]
    pub travel_m: Option<[f64; 2]>,
}

/// Interlocks, read from an I/O module or a drive's own inputs.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Inputs {
    /// The Modbus unit id.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0, max = 255))]
    pub unit: Option<u8>,
    #[serde(flatten)]
    pub bus: ModbusLink,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emergency_stop: Option<InputBit>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub air_low: Option<InputBit>,
}

/// One wired contact.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct InputBit {
    pub table: ModbusTable,
    /// The address as sent on the wire, counting from 0.
    pub address: u16,
    /// The bit within the register, if `table` is a table of registers.
    #[schemars(range(max = 15))]
    pub bit: u8,
    /// The input reads 1 while all is well, so that a broken wire trips it.
    pub normally_closed: bool,
}

impl Default for InputBit {
    fn default() -> Self {
        Self { table: ModbusTable::DiscreteInput, address: 0, bit: 0, normally_closed: true }
    }
}
