//! The settings of a net throw. The defaults are in `configs/nets/published.toml`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub const DEFAULTS: &str = include_str!("../../../configs/nets/published.toml");

/// One throw of a net. It starts around the origin, in the plane z = 0, and flies along z.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ThrowSettings {
    #[schemars(range(min = 0.01, max = 120))]
    pub duration_s: f64,
    /// The limit on the estimated CPU time. A throw that would take longer is refused.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub max_cpu_s: f64,
    pub net: Net,
    pub residual: Residual,
    pub target: TargetSettings,
}

/// A square net with a mass on a thread at each corner, and how it is thrown.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Net {
    #[schemars(range(min = 0.01, max = 100))]
    pub side_m: f64,
    /// The mesh size, from knot to knot.
    #[schemars(range(min = 0.001, max = 50))]
    pub mesh_m: f64,
    /// The number of nodes between two knots.
    #[schemars(range(min = 0, max = 1_000_000))]
    pub inner_nodes: usize,
    #[schemars(range(min = 0.0001, max = 100))]
    pub corner_mass_kg: f64,
    #[schemars(range(min = 0.001, max = 100))]
    pub corner_thread_m: f64,
    /// The net's size at launch, as a fraction of its full size.
    #[schemars(range(min = 0.001, max = 1))]
    pub stowed_scale: f64,
    /// The launch speed of the corner masses. The rest of the net starts at rest.
    #[schemars(range(min = 0, max = 100))]
    pub speed_m_s: f64,
    /// The angle between each corner mass's launch direction and the z axis.
    #[schemars(range(min = 0, max = 90))]
    pub angle_deg: f64,
    /// A force on each corner mass, outward along its diagonal, for checking the net's stretch.
    #[schemars(range(min = 0, max = 1000))]
    pub corner_pull_n: f64,
    /// The lowest damping ratio of a segment's fastest vibration. Its damping is raised to reach this.
    #[schemars(range(min = 0, max = 2))]
    pub min_damping_ratio: f64,
    /// The radius of a node's contact sphere.
    #[schemars(range(min = 0.0001, max = 1))]
    pub node_radius_m: f64,
    /// The radius of a corner mass's contact sphere.
    #[schemars(range(min = 0.0001, max = 1))]
    pub corner_radius_m: f64,
    pub inner: Thread,
    /// The material of the perimeter and of the corner threads.
    pub perimeter: Thread,
}

impl Net {
    /// The number of meshes along one side.
    pub fn meshes(&self) -> usize {
        (self.side_m / self.mesh_m).round() as usize
    }

    pub fn knots(&self) -> usize {
        (self.meshes() + 1).pow(2)
    }

    /// The unstretched distance between neighbouring nodes.
    pub fn spacing_m(&self) -> f64 {
        self.mesh_m / (self.inner_nodes + 1) as f64
    }

    /// The number of segments in a corner thread, which has inner nodes only if the net does.
    pub fn corner_segments(&self) -> usize {
        if self.inner_nodes == 0 { 1 } else { (self.corner_thread_m / self.spacing_m()).ceil() as usize }
    }

    pub fn nodes(&self) -> usize {
        let threads = 2 * self.meshes() * (self.meshes() + 1);
        self.knots() + threads * self.inner_nodes + 4 * self.corner_segments()
    }
}

/// A thread's material.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Thread {
    /// The axial rigidity EA, which is the tension per unit of strain.
    #[schemars(range(min = 0.1, max = 100_000_000))]
    pub stiffness_n: f64,
    #[schemars(range(min = 0.000_001, max = 10))]
    pub density_kg_m: f64,
    /// The tension per unit of strain rate.
    #[schemars(range(min = 0, max = 1000))]
    pub damping_n_s: f64,
}

/// The residual gravity and rotation during a parabolic flight.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Residual {
    #[schemars(inner(range(min = -20, max = 20)))]
    pub gravity_m_s2: [f64; 3],
    /// The frame's angular velocity, which causes a Coriolis force.
    #[schemars(inner(range(min = -30, max = 30)))]
    pub rotation_deg_s: [f64; 3],
}

/// The target: a rigid body that is too heavy for the net to move. Without a box or a cylinder there is no
/// target.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TargetSettings {
    /// The target's origin, from which its parts are placed and about which it spins.
    #[schemars(inner(range(min = -1000, max = 1000)))]
    pub position_m: [f64; 3],
    /// The target's constant angular velocity.
    #[schemars(inner(range(min = -3600, max = 3600)))]
    pub spin_deg_s: [f64; 3],
    /// The contact stiffness for one node.
    #[schemars(range(min = 1, max = 1_000_000_000))]
    pub stiffness_n_m: f64,
    /// The damping ratio of a single node on that contact stiffness.
    #[schemars(range(min = 0, max = 2))]
    pub damping_ratio: f64,
    /// The Coulomb friction coefficient.
    #[schemars(range(min = 0, max = 2))]
    pub friction: f64,
    #[serde(default, rename = "box", skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub boxes: Vec<BoxPart>,
    #[serde(default, rename = "cylinder", skip_serializing_if = "Vec::is_empty")]
    #[schemars(length(max = 32))]
    pub cylinders: Vec<CylinderPart>,
}

/// A box that is part of the target.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct BoxPart {
    #[schemars(inner(range(min = 0.0001, max = 100)))]
    pub size_m: [f64; 3],
    #[serde(default)]
    #[schemars(inner(range(min = -100, max = 100)))]
    pub centre_m: [f64; 3],
    /// The part's rotation about the target's x, then y, then z axis.
    #[serde(default)]
    #[schemars(inner(range(min = -360, max = 360)))]
    pub rotation_deg: [f64; 3],
}

/// A cylinder that is part of the target. Before rotation, its axis is z.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct CylinderPart {
    #[schemars(range(min = 0.0001, max = 100))]
    pub diameter_m: f64,
    #[schemars(range(min = 0.0001, max = 100))]
    pub length_m: f64,
    #[serde(default)]
    #[schemars(inner(range(min = -100, max = 100)))]
    pub centre_m: [f64; 3],
    /// The part's rotation about the target's x, then y, then z axis.
    #[serde(default)]
    #[schemars(inner(range(min = -360, max = 360)))]
    pub rotation_deg: [f64; 3],
}
