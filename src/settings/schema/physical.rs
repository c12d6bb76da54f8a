//! The physical parameters of a bench.

use std::f64::consts::{PI, TAU};

use nalgebra::Matrix2;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Flatness, Panel, Probe, Slosh, Thrusters};
use crate::signals::Vec2;

/// The tilting table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Table {
    /// The distance between the rails, along x and y.
    #[schemars(inner(range(min = 0.05, max = 20)))]
    pub size_m: [f64; 2],
    /// The largest tilt, as the magnitude of the vector (roll, pitch).
    #[schemars(range(min = 0.01, max = 15))]
    pub max_tilt_deg: f64,
    /// The time by which the table lags its legs. The model is critically damped and of second order, with a
    /// natural frequency of 2 / lag_s rad/s.
    #[schemars(range(min = 0, max = 10))]
    pub lag_s: f64,
    /// The legs' rate limit on the tilt.
    #[schemars(range(min = 0.1, max = 10_000))]
    pub max_rate_deg_s: f64,
    /// The roll and pitch with both legs at zero. This offset is added to what the legs report, before `gain`
    /// is applied.
    #[schemars(inner(range(min = -5, max = 5)))]
    pub level_offset_deg: [f64; 2],
    /// The matrix from the (roll, pitch) that the legs report to the true (roll, pitch), as two rows.
    #[serde(default = "Table::ideal_gain")]
    pub gain: [[f64; 2]; 2],
    /// The total backlash between a leg and the table top.
    #[serde(default)]
    #[schemars(range(min = 0, max = 2))]
    pub backlash_deg: f64,
    #[serde(default)]
    pub flatness: Flatness,
}

impl Table {
    pub const fn ideal_gain() -> [[f64; 2]; 2] {
        [[1.0, 0.0], [0.0, 1.0]]
    }

    pub fn gain_matrix(&self) -> Matrix2<f64> {
        Matrix2::from_fn(|row, column| self.gain[row][column])
    }

    /// The inverse of the gain. A bench that has been validated has one.
    pub fn inverse_gain(&self) -> Matrix2<f64> {
        self.gain_matrix().try_inverse().unwrap_or_else(Matrix2::identity)
    }

    /// How far the floater's centre can move from the table's centre, along x and y.
    pub fn reach_m(&self, floater: &Floater) -> Vec2 {
        Vec2::from(self.size_m).map(|side_m| (side_m - floater.diameter_m) / 2.0)
    }
}

/// The controlled body, which rides on an air bearing.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Floater {
    #[schemars(range(min = 0.01, max = 1000))]
    pub mass_kg: f64,
    #[schemars(range(min = 0.001, max = 2))]
    pub diameter_m: f64,
    /// The air bearing's Coulomb friction coefficient.
    #[schemars(range(min = 0, max = 1))]
    pub friction: f64,
    /// Air drag: the deceleration for each m/s of speed.
    #[serde(default)]
    #[schemars(range(min = 0, max = 10))]
    pub drag_per_s: f64,
    /// The moment of inertia about the vertical, without a panel. The default is a uniform disc's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-9, max = 1000))]
    pub inertia_kg_m2: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub thrusters: Option<Thrusters>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub probe: Option<Probe>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slosh: Option<Slosh>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub panel: Option<Panel>,
}

impl Floater {
    /// The moment of inertia about the vertical: `inertia_kg_m2`, or its default.
    pub fn yaw_inertia_kg_m2(&self) -> f64 {
        let radius_m = self.diameter_m / 2.0;
        self.inertia_kg_m2.unwrap_or(self.mass_kg * radius_m * radius_m / 2.0)
    }
}

/// The cord from the anchor to the floater.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tether {
    pub attached: bool,
    /// The point at which the tether leaves the pole or spool.
    #[schemars(inner(range(min = -100, max = 100)))]
    pub anchor_m: [f64; 2],
    /// The height of both ends above the level table.
    #[schemars(range(min = 0, max = 10))]
    pub height_m: f64,
    /// The free, unstretched length from the anchor to the floater's centre.
    #[schemars(range(min = 0.01, max = 100))]
    pub length_m: f64,
    /// The material, which sets `youngs_modulus_pa` and `density_kg_m3` unless the same file or a later layer
    /// does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub material: Option<Material>,
    #[schemars(range(min = 1e4, max = 2e12))]
    pub youngs_modulus_pa: f64,
    #[schemars(range(min = 1e-6, max = 0.1))]
    pub diameter_m: f64,
    #[schemars(range(min = 1e-6, max = 30_000))]
    pub density_kg_m3: f64,
    /// The damping ratio of the floater's axial oscillation on the taut tether.
    #[schemars(range(min = 0, max = 2))]
    pub damping_ratio: f64,
}

/// Fibres with a known modulus and density.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Material {
    Cotton,
    Zylon,
    Kevlar,
    Spectra,
}

impl Material {
    pub fn youngs_modulus_pa(self) -> f64 {
        match self {
            Self::Cotton => 4.8e9,
            Self::Zylon => 270e9,
            Self::Kevlar => 112.4e9,
            Self::Spectra => 117e9,
        }
    }

    pub fn density_kg_m3(self) -> f64 {
        match self {
            Self::Cotton => 1540.0,
            Self::Zylon => 1560.0,
            Self::Kevlar => 1440.0,
            Self::Spectra => 970.0,
        }
    }
}

impl Tether {
    pub fn make_of(&mut self, material: Material) {
        (self.youngs_modulus_pa, self.density_kg_m3) =
            (material.youngs_modulus_pa(), material.density_kg_m3());
    }

    pub fn area_m2(&self) -> f64 {
        PI * self.diameter_m.powi(2) / 4.0
    }

    /// The axial rigidity EA, which is the stiffness times the length.
    pub fn axial_rigidity_n(&self) -> f64 {
        self.youngs_modulus_pa * self.area_m2()
    }

    pub fn line_density_kg_m(&self) -> f64 {
        self.density_kg_m3 * self.area_m2()
    }
}

/// The drum that pays the tether out.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spool {
    /// The longest free length, at which the spool is empty.
    #[schemars(range(min = 0.01, max = 100))]
    pub capacity_m: f64,
    /// The shortest free length, at which the spool is full.
    #[serde(default = "Spool::default_min_length_m")]
    #[schemars(range(min = 0.01, max = 100))]
    pub min_length_m: f64,
    #[schemars(range(min = 0.001, max = 2))]
    pub radius_m: f64,
    #[schemars(range(min = 0, max = 1))]
    pub helix_pitch_m: f64,
    #[serde(default = "Spool::default_max_speed_m_s")]
    #[schemars(range(min = 1e-4, max = 10))]
    pub max_speed_m_s: f64,
    #[schemars(range(min = 1e-4, max = 100))]
    pub max_accel_m_s2: f64,
}

impl Spool {
    fn default_min_length_m() -> f64 {
        0.05
    }

    fn default_max_speed_m_s() -> f64 {
        0.1
    }

    /// The length of tether in one turn of the helix.
    pub fn turn_length_m(&self) -> f64 {
        (TAU * self.radius_m).hypot(self.helix_pitch_m)
    }
}

/// The camera's rate, noise, delay and mounting, whatever its protocol.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CameraModel {
    #[schemars(range(min = 1, max = 2000))]
    pub rate_hz: f64,
    /// The standard deviation of the position noise on each axis.
    #[schemars(range(min = 0, max = 0.05))]
    pub noise_m: f64,
    /// The standard deviation of the yaw noise.
    #[serde(default)]
    #[schemars(range(min = 0, max = 45))]
    pub yaw_noise_deg: f64,
    /// The delay from a frame's exposure to its arrival.
    #[schemars(range(min = 0, max = 0.5))]
    pub delay_s: f64,
    #[serde(default)]
    pub fixed_to: CameraMount,
    /// The height of the floater's marker above the table's pivot. It matters only for a camera that is fixed
    /// to the lab.
    #[serde(default)]
    #[schemars(range(min = -2, max = 2))]
    pub marker_height_m: f64,
}

/// What the camera is fixed to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CameraMount {
    /// It tilts with the table.
    #[default]
    Table,
    /// It stands still, and so sees the marker swing as the table tilts.
    Lab,
}

impl CameraModel {
    /// The marker's apparent displacement per radian of tilt.
    pub fn lever_m(&self) -> f64 {
        if self.fixed_to == CameraMount::Lab { self.marker_height_m } else { 0.0 }
    }
}

/// The load cell's rate, noise and delay, whatever its protocol.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoadCellModel {
    #[schemars(range(min = 1, max = 2000))]
    pub rate_hz: f64,
    /// The standard deviation of the noise.
    #[schemars(range(min = 0, max = 1))]
    pub noise_n: f64,
    /// The delay from a change of tension to the arrival of its reading.
    #[schemars(range(min = 0, max = 2))]
    pub delay_s: f64,
}
