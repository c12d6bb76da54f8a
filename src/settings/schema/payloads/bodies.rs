//! The passive bodies on the table, and the links between discs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::settings::{Body, Material, Tether};

/// The name by which a link refers to the floater.
pub const FLOATER_NAME: &str = "floater";

/// A passive body: an uncontrolled disc on the same kind of air bearing as the floater.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct PassiveBody {
    /// The body's name. It prefixes the names of its signals, as in `debris_x_m`.
    pub name: String,
    #[schemars(range(min = 0.001, max = 1000))]
    pub mass_kg: f64,
    #[schemars(range(min = 0.001, max = 2))]
    pub diameter_m: f64,
    /// The moment of inertia about the vertical. The default is a uniform disc's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 1000))]
    pub inertia_kg_m2: Option<f64>,
    /// The body's position in the twin until the run arms.
    #[schemars(inner(range(min = -20, max = 20)))]
    pub position_m: [f64; 2],
    #[serde(default)]
    #[schemars(inner(range(min = -10, max = 10)))]
    pub velocity_m_s: [f64; 2],
    /// The coefficient of restitution for an impact with the floater. Between two passive bodies, the lower
    /// one applies.
    #[serde(default = "PassiveBody::default_restitution")]
    #[schemars(range(min = 0, max = 1))]
    pub restitution: f64,
    /// The Coulomb friction coefficient of its rim against the floater's. Between two passive bodies, the
    /// higher one applies.
    #[serde(default)]
    #[schemars(range(min = 0, max = 5))]
    pub friction: f64,
    /// Its id or name in the camera's stream, as `camera.body` is for the floater.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
}

impl PassiveBody {
    fn default_restitution() -> f64 {
        0.8
    }
}

/// A massless tether between the centres of two discs. Omitted properties are taken from `[tether]`.
#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct BodyLink {
    /// The two ends. Each is `floater`, or the name of a body.
    pub between: [String; 2],
    /// The unstretched length.
    #[schemars(range(min = 0.001, max = 100))]
    pub length_m: f64,
    pub material: Option<Material>,
    #[schemars(range(min = 1e4, max = 2e12))]
    pub youngs_modulus_pa: Option<f64>,
    #[schemars(range(min = 1e-6, max = 0.1))]
    pub diameter_m: Option<f64>,
    /// The density has no effect. It is accepted so that a tether's keys can be copied.
    #[schemars(range(min = 1e-6, max = 30_000))]
    pub density_kg_m3: Option<f64>,
    /// The damping ratio of the two discs' axial oscillation on this link alone.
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

    /// The indices of the discs that it joins: 0 is the floater, and the bodies count from 1. An unknown name
    /// gives `None`.
    pub fn ends(&self, bodies: &[PassiveBody]) -> [Option<usize>; 2] {
        let names = || [FLOATER_NAME].into_iter().chain(bodies.iter().map(|body| body.name.as_str()));
        self.between.each_ref().map(|end| names().position(|name| name == end))
    }
}
