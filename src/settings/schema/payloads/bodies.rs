//! Further discs on the table, and the threads between discs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::settings::{Body, Material, Tether};

/// The name by which a link refers to the floater.
pub const FLOATER_NAME: &str = "floater";

/// A further disc. It rides on the same kind of air bearing as the floater, and nothing steers it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PassiveBody {
    /// Begins the names of its signals, such as `debris_x_m`.
    pub name: String,
    #[schemars(range(min = 0.001, max = 1000))]
    pub mass_kg: f64,
    #[schemars(range(min = 0.001, max = 2))]
    pub diameter_m: f64,
    /// About the vertical. The default is a uniform disc's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 1000))]
    pub inertia_kg_m2: Option<f64>,
    /// Where the twin has it at time zero.
    #[schemars(inner(range(min = -20, max = 20)))]
    pub position_m: [f64; 2],
    #[serde(default)]
    #[schemars(inner(range(min = -10, max = 10)))]
    pub velocity_m_s: [f64; 2],
    /// Of an impact with the floater. Between two further bodies, the lower one counts.
    #[serde(default = "PassiveBody::default_restitution")]
    #[schemars(range(min = 0, max = 1))]
    pub restitution: f64,
    /// Coulomb coefficient of its rim on the floater's. Between two further bodies, the higher one counts.
    #[serde(default)]
    #[schemars(range(min = 0, max = 5))]
    pub friction: f64,
    /// What the camera calls it, as `camera.body` does for the floater.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
}

impl PassiveBody {
    fn default_restitution() -> f64 {
        0.8
    }
}

/// A massless thread between the centres of two discs. What it leaves out is as in `[tether]`.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BodyLink {
    /// Each is `floater`, or the name of a body.
    pub between: [String; 2],
    /// Unstretched.
    #[schemars(range(min = 0.001, max = 100))]
    pub length_m: f64,
    pub material: Option<Material>,
    #[schemars(range(min = 1e4, max = 2e12))]
    pub youngs_modulus_pa: Option<f64>,
    #[schemars(range(min = 1e-6, max = 0.1))]
    pub diameter_m: Option<f64>,
    /// It has no effect, and is taken so that a tether's keys can be copied.
    #[schemars(range(min = 1e-6, max = 30_000))]
    pub density_kg_m3: Option<f64>,
    /// Of the two discs' ring on this thread alone.
    #[schemars(range(min = 0, max = 2))]
    pub damping_ratio: Option<f64>,
}

impl BodyLink {
    pub fn stiffness_n_m(&self, tether: &Tether) -> f64 {
        let modulus_pa = self.youngs_modulus_pa.or(self.material.map(Material::youngs_modulus_pa));
        let thread = Tether {
            youngs_modulus_pa: modulus_pa.unwrap_or(tether.youngs_modulus_pa),
            diameter_m: self.diameter_m.unwrap_or(tether.diameter_m),
            ..*tether
        };
        thread.axial_rigidity_n() / self.length_m
    }

    /// Which discs it joins: 0 is the floater, and the bodies count from 1. `None` if it names no such disc.
    pub fn ends(&self, bodies: &[PassiveBody]) -> [Option<usize>; 2] {
        let names = || [FLOATER_NAME].into_iter().chain(bodies.iter().map(|body| body.name.as_str()));
        self.between.each_ref().map(|end| names().position(|name| name == end))
    }
}
