//! What the floater carries: thrusters, a probe, liquid and a panel.

use std::f64::consts::PI;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signals::{GRAVITY_M_S2, Pose, Vec2};

/// Thrusters, which together give any force in the plane and a torque about the vertical.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Thrusters {
    /// The largest magnitude of the force vector.
    #[schemars(range(min = 0, max = 1000))]
    pub max_force_n: f64,
    #[schemars(range(min = 0, max = 1000))]
    pub max_torque_n_m: f64,
    /// The time constant with which force and torque follow their command.
    #[serde(default)]
    #[schemars(range(min = 0, max = 10))]
    pub lag_s: f64,
    /// Where the floater listens for pulses over UDP, such as `192.168.1.40:5700`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
}

/// A docking probe along the floater's own x axis. Only its round tip touches the dock.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Probe {
    /// The distance from the floater's centre to the tip's centre.
    #[schemars(range(min = 0.001, max = 5))]
    pub length_m: f64,
    #[schemars(range(min = 1e-4, max = 0.5))]
    pub tip_radius_m: f64,
}

impl Probe {
    /// The tip's centre, for a floater at `pose`.
    pub fn tip_m(&self, pose: Pose) -> Vec2 {
        pose.position_m() + self.length_m * Vec2::new(pose.yaw_rad.cos(), pose.yaw_rad.sin())
    }
}

/// Liquid in an upright cylindrical tank at the floater's centre. It is part of `floater.mass_kg`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Slosh {
    #[schemars(range(min = 0.001, max = 1))]
    pub radius_m: f64,
    /// The depth of the liquid at rest.
    #[schemars(range(min = 1e-4, max = 5))]
    pub depth_m: f64,
    /// The liquid's density. The default is water's.
    #[serde(default = "Slosh::default_density_kg_m3")]
    #[schemars(range(min = 1, max = 20_000))]
    pub density_kg_m3: f64,
    /// The damping ratio of the first slosh mode, in a fixed tank.
    #[serde(default = "Slosh::default_damping_ratio")]
    #[schemars(range(min = 0, max = 0.9))]
    pub damping_ratio: f64,
}

impl Slosh {
    /// The first zero of the derivative of the Bessel function J₁.
    const FIRST_MODE: f64 = 1.841_183_781;

    fn default_density_kg_m3() -> f64 {
        1000.0
    }

    fn default_damping_ratio() -> f64 {
        0.01
    }

    pub fn liquid_mass_kg(&self) -> f64 {
        self.density_kg_m3 * PI * self.radius_m.powi(2) * self.depth_m
    }

    /// The natural frequency of the first slosh mode, in a fixed tank.
    pub fn frequency_rad_s(&self) -> f64 {
        (GRAVITY_M_S2 * Self::FIRST_MODE / self.radius_m * self.relative_depth().tanh()).sqrt()
    }

    /// The slosh mass: the part of the liquid that moves in the first mode. The rest moves with the floater.
    pub fn moving_mass_kg(&self) -> f64 {
        let depth = self.relative_depth();
        2.0 * self.liquid_mass_kg() * depth.tanh() / (depth * (Self::FIRST_MODE.powi(2) - 1.0))
    }

    /// The stiffness of the equivalent spring between the slosh mass and the tank's axis.
    pub fn stiffness_n_m(&self) -> f64 {
        self.moving_mass_kg() * self.frequency_rad_s().powi(2)
    }

    fn relative_depth(&self) -> f64 {
        Self::FIRST_MODE * self.depth_m / self.radius_m
    }
}

/// A uniform rod that points outward from a sprung hinge on the floater's rim.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Panel {
    /// The panel's mass, which is in addition to `floater.mass_kg`.
    #[schemars(range(min = 1e-4, max = 1000))]
    pub mass_kg: f64,
    #[schemars(range(min = 0.001, max = 5))]
    pub length_m: f64,
    /// The stiffness of the hinge's spring.
    #[schemars(range(min = 0, max = 1e6))]
    pub hinge_n_m_rad: f64,
    /// The damping ratio of the panel's oscillation when the floater is held fixed.
    #[serde(default)]
    #[schemars(range(min = 0, max = 2))]
    pub damping_ratio: f64,
    /// Where the hinge is on the rim, anticlockwise from the floater's own x axis.
    #[serde(default = "Panel::default_mount_deg")]
    #[schemars(range(min = -360, max = 360))]
    pub mount_deg: f64,
}

impl Panel {
    fn default_mount_deg() -> f64 {
        90.0
    }

    /// The panel's moment of inertia about its own centre.
    pub fn inertia_kg_m2(&self) -> f64 {
        self.mass_kg * self.length_m.powi(2) / 12.0
    }
}
