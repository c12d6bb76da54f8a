//! The parts of a bench, by the names that files and messages use.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoStaticStr};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    Display,
    EnumIter,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Device {
    Camera,
    LoadCell,
    Roll,
    Pitch,
    Spool,
    /// The emergency-stop and air-pressure inputs.
    Inputs,
}

impl Device {
    /// The three drives, in the order of every per-drive array.
    pub const DRIVES: [Self; 3] = [Self::Roll, Self::Pitch, Self::Spool];
}

/// Which devices a plant has. The cycle supervises each of them, and expects nothing of the rest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Equipment {
    pub camera: bool,
    pub load_cell: bool,
    pub spool: bool,
    pub inputs: bool,
}

impl Equipment {
    /// Every device, which is what the twin has.
    pub const FULL: Self = Self { camera: true, load_cell: true, spool: true, inputs: true };

    pub fn has(self, device: Device) -> bool {
        match device {
            Device::Camera => self.camera,
            Device::LoadCell => self.load_cell,
            Device::Roll | Device::Pitch => true,
            Device::Spool => self.spool,
            Device::Inputs => self.inputs,
        }
    }
}
