//! Settings that only a simulated bench has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    BodyLink, Dock, Drives, Overrides, PassiveBody, TwinCamera, TwinFloater, TwinLoadCell, TwinSpool,
    TwinTable, TwinTether,
};
use crate::signals::{Pose, is_default};

/// The simulated bench.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Twin {
    /// The solver's fixed time step.
    #[schemars(range(min = 1e-6, max = 0.02))]
    pub step_s: f64,
    /// The number of segments in the tether at its initial length. The spool adds and removes segments as it
    /// turns.
    #[schemars(range(min = 2, max = 1000))]
    pub segments: usize,
    pub sensors: SensorFidelity,
    #[serde(default, skip_serializing_if = "is_default")]
    pub table: TwinTable,
    #[serde(default, skip_serializing_if = "is_default")]
    pub floater: TwinFloater,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tether: TwinTether,
    #[serde(default, skip_serializing_if = "is_default")]
    pub spool: TwinSpool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub camera: TwinCamera,
    #[serde(default, skip_serializing_if = "is_default")]
    pub load_cell: TwinLoadCell,
    /// The keys in which the emulator's drives differ from `[drives]`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Drives")]
    pub drives: Overrides,
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Dock")]
    pub dock: Overrides,
    /// Overrides for the passive bodies. Each applies to the body with its `name`, or without a name to the
    /// body at the same index.
    #[serde(default, rename = "body", skip_serializing_if = "is_default")]
    #[schemars(with = "Vec<PassiveBody>")]
    pub bodies: Vec<Overrides>,
    /// Overrides for the links. Each applies to the link at the same index.
    #[serde(default, rename = "link", skip_serializing_if = "is_default")]
    #[schemars(with = "Vec<BodyLink>")]
    pub links: Vec<Overrides>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SensorFidelity {
    /// The sensors sample at their own rates, with delay and noise.
    Modelled,
    /// The sensors give exact values in every cycle, without delay.
    Ideal,
}

/// The twin's state until the run arms. Hardware starts from where it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Start {
    pub position_m: [f64; 2],
    #[schemars(inner(range(min = -10, max = 10)))]
    pub velocity_m_s: [f64; 2],
    pub yaw_deg: f64,
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = -720, max = 720))]
    pub yaw_rate_deg_s: f64,
    /// How far the panel is bent at its hinge, anticlockwise.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = -90, max = 90))]
    pub panel_deg: f64,
    #[schemars(range(min = -15, max = 15))]
    pub roll_deg: f64,
    #[schemars(range(min = -15, max = 15))]
    pub pitch_deg: f64,
}

impl Start {
    pub fn pose(&self) -> Pose {
        let [x_m, y_m] = self.position_m;
        Pose { x_m, y_m, yaw_rad: self.yaw_deg.to_radians() }
    }
}
