//! How to reach the devices.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CameraModel, LoadCellModel};

/// The pose sensor. It is a device only once it has a `protocol`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Camera {
    #[serde(flatten)]
    pub model: CameraModel,
}

/// The tension sensor. It is a device only once it has a `protocol`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoadCell {
    #[serde(flatten)]
    pub model: LoadCellModel,
}

/// The legs and the spool, on Modbus.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Drives {}
