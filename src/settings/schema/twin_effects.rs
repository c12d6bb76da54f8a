//! The sections under `[twin]`. Each holds effects that only the twin models, all off by default,
//! and may repeat any key of the bench's section of that name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Camera, Floater, LoadCell, Spool, Table, Tether};
use crate::signals::is_default;

/// The keys in which the twin differs from the controller's model.
pub type Overrides = serde_json::Map<String, serde_json::Value>;

/// The table as built.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TwinTable {
    /// The smallest move of a leg.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub resolution_deg: f64,
    /// The depth of the pivot below the table top. With it, the anchor stays still in the lab as the table
    /// tilts. Without it, the anchor stays in the plane of the floater's motion.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 2))]
    pub pivot_depth_m: Option<f64>,
    /// The contact stiffness of a rail. The default is 10,000 N/m for each kilogram of the floater's mass.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 1, max = 1e9))]
    pub rail_stiffness_n_m: Option<f64>,
    /// The damping ratio of the floater's contact with a rail. The default is 0.3.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 2))]
    pub rail_damping_ratio: Option<f64>,
    /// The Coulomb friction coefficient between the floater and a rail.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 2))]
    pub rail_friction: f64,
    #[serde(flatten)]
    #[schemars(with = "Table")]
    pub overrides: Overrides,
}

/// The floater as built.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TwinFloater {
    /// The tether's attachment point, relative to the centre, in the floater's body frame.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(inner(range(min = -1, max = 1)))]
    pub attachment_m: [f64; 2],
    /// The height of the floater, as a cylinder that the tether can touch. At 0 the tether passes through the
    /// floater.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 10))]
    pub height_m: f64,
    #[serde(flatten)]
    #[schemars(with = "Floater")]
    pub overrides: Overrides,
}

/// The tether as built.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TwinTether {
    /// The tether's Coulomb friction coefficient on the table, the floater and the pole.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 2))]
    pub friction: f64,
    /// The radius of an upright pole just behind the anchor, which the tether can touch.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub pole_radius_m: f64,
    #[serde(flatten)]
    #[schemars(with = "Tether")]
    pub overrides: Overrides,
}

/// The spool as built.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TwinSpool {
    /// The Coulomb friction coefficient of the guide between the load cell and the free tether.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub friction: f64,
    /// The tether's wrap angle on that guide. The default is 90.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 720))]
    pub wrap_deg: Option<f64>,
    /// The anchor follows the helix, rising by one pitch for each turn paid out.
    #[serde(skip_serializing_if = "is_default")]
    pub traverse: bool,
    #[serde(flatten)]
    #[schemars(with = "Spool")]
    pub overrides: Overrides,
}

/// The camera as built.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TwinCamera {
    /// A constant error that is added to x and y.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(inner(range(min = -1, max = 1)))]
    pub bias_m: [f64; 2],
    /// The rate at which the bias drifts.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(inner(range(min = -1, max = 1)))]
    pub drift_m_s: [f64; 2],
    /// The random walk of the bias, as its standard deviation after one second.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 0.05))]
    pub wander_m: f64,
    /// Positions are rounded to multiples of this.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 0.05))]
    pub resolution_m: f64,
    /// The standard deviation of each frame's delay.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 0.1))]
    pub jitter_s: f64,
    /// The fraction of frames that never arrive.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub dropout: f64,
    #[serde(flatten)]
    #[schemars(with = "Camera")]
    pub overrides: Overrides,
}

/// The load cell as built.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TwinLoadCell {
    /// A constant error that is added to every reading.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = -100, max = 100))]
    pub bias_n: f64,
    /// The rate at which the bias drifts.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = -1, max = 1))]
    pub drift_n_s: f64,
    /// The random walk of the bias, as its standard deviation after one second.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub wander_n: f64,
    /// Readings are rounded to multiples of this.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub resolution_n: f64,
    /// The fraction of readings that never arrive.
    #[serde(skip_serializing_if = "is_default")]
    #[schemars(range(min = 0, max = 1))]
    pub dropout: f64,
    #[serde(flatten)]
    #[schemars(with = "LoadCell")]
    pub overrides: Overrides,
}
