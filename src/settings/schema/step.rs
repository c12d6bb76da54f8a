//! One step of a scenario, which is also what an operator asks of the daemon.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::ChosenGains;
use crate::signals::{Mode, PositionLaw, SignalName};

/// A new goal, a spool move, new gains, or any of them together. Keys that start with `orbit_`
/// are in orbit units, and need a `[scale]`.
#[skip_serializing_none]
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Step {
    /// When it starts. The default is with the step before.
    #[schemars(range(min = 0, max = 604_800))]
    pub at_s: Option<f64>,
    /// Holds this step back until a condition is met. Later steps move back with it.
    pub wait_for: Option<Wait>,
    /// Without one, the goal of the step before stays.
    pub mode: Option<Mode>,

    /// Tilt mode.
    pub roll_deg: Option<f64>,
    /// Tilt mode.
    pub pitch_deg: Option<f64>,

    /// Position mode. The default is `lqr`.
    pub controller: Option<PositionLaw>,
    /// Position mode: where to go. Tension mode: the tether is held on the line from the anchor
    /// through this point, by default the table's centre.
    pub target_m: Option<[f64; 2]>,
    pub orbit_target_m: Option<[f64; 2]>,
    /// Position mode: places to pass, coming to rest at each.
    #[schemars(length(min = 1, max = 32))]
    pub waypoints: Option<Vec<StepWaypoint>>,
    /// Position mode: a CSV file of `t_s`, `x_m` and `y_m`, to follow without stopping.
    pub trajectory: Option<PathBuf>,

    /// Has the thrusters hold this yaw, from a step in position, tension, orbit or external mode on.
    #[schemars(range(min = -360, max = 360))]
    pub yaw_deg: Option<f64>,

    /// Tension mode.
    pub tension_n: Option<f64>,
    pub orbit_tension_n: Option<f64>,

    /// Reach the target, tilt or tension steadily over this time, instead of at once.
    #[schemars(range(min = 0, max = 604_800))]
    pub ramp_s: Option<f64>,
    /// Shapes the step, ramp or burn so that it leaves the tether and the liquid still.
    pub shaper: Option<ShaperKind>,
    /// A sine on the position, along x and y.
    pub amplitude_m: Option<[f64; 2]>,
    /// A sine on roll and pitch.
    pub amplitude_deg: Option<[f64; 2]>,
    /// A sine on the tension.
    pub amplitude_n: Option<f64>,
    /// Of the sine, or at the start of the chirp.
    #[schemars(range(min = 1e-4, max = 500))]
    pub frequency_hz: Option<f64>,
    /// Makes the sine a chirp, with `chirp_s`.
    #[schemars(range(min = 1e-4, max = 500))]
    pub end_frequency_hz: Option<f64>,
    #[schemars(range(min = 0.01, max = 604_800))]
    pub chirp_s: Option<f64>,

    /// Switches orbital forces on, in orbit, position, tension or external mode.
    #[schemars(range(min = 0, max = 10))]
    pub mean_motion_rad_s: Option<f64>,
    #[schemars(range(min = 0, max = 10))]
    pub orbit_mean_motion_rad_s: Option<f64>,
    /// The point of the bench that stands for the reference orbit. The default is the centre.
    #[schemars(inner(range(min = -100, max = 100)))]
    pub origin_m: Option<[f64; 2]>,
    /// Orbit mode: the time for steering onto the release state.
    #[schemars(range(min = 0, max = 604_800))]
    pub release_after_s: Option<f64>,
    pub release_position_m: Option<[f64; 2]>,
    pub orbit_release_position_m: Option<[f64; 2]>,
    pub release_velocity_m_s: Option<[f64; 2]>,
    pub orbit_release_velocity_m_s: Option<[f64; 2]>,
    /// In orbit mode, a burn: a sudden change of velocity along x and y.
    pub delta_v_m_s: Option<[f64; 2]>,
    pub orbit_delta_v_m_s: Option<[f64; 2]>,

    /// The spool goes to this free length and stops.
    pub length_m: Option<f64>,
    pub orbit_length_m: Option<f64>,
    #[schemars(range(min = 1e-5))]
    pub spool_speed_m_s: Option<f64>,
    #[schemars(range(min = 1e-4))]
    pub spool_speed_rpm: Option<f64>,
    /// Sets the spool's speed on its way to `length_m`. A speed beside it is the most that it may ask for.
    pub spool_law: Option<StepSpoolLaw>,

    /// Gains from this step on.
    #[serde(flatten)]
    pub gains: ChosenGains,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepWaypoint {
    /// From the start of the step.
    #[schemars(range(min = 0, max = 604_800))]
    pub after_s: f64,
    pub target_m: Option<[f64; 2]>,
    pub orbit_target_m: Option<[f64; 2]>,
}

/// A law of deployment or retrieval.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct StepSpoolLaw {
    pub kind: SpoolLawKind,
    /// For `exponential` and `proportional`. The spool turns toward `length_m`, whatever the sign.
    #[schemars(range(min = -100, max = 100))]
    pub rate_per_s: Option<f64>,
    /// For `virtual_mass`.
    #[schemars(range(min = 1e-3, max = 1e6))]
    pub mass_kg: Option<f64>,
    /// For `threshold`. For `virtual_mass`, a steady force that holds the mass back; by default none.
    #[schemars(range(min = 1e-6, max = 10_000))]
    pub tension_n: Option<f64>,
    /// For `tension`. The default is 3 m n².
    #[schemars(range(min = 1e-9, max = 1e6))]
    pub stiffness_n_m: Option<f64>,
    /// For `tension`. The default is critical damping.
    #[schemars(range(min = 0, max = 1e6))]
    pub damping_n_s_m: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SpoolLawKind {
    /// The speed is `rate_per_s` times the length.
    Exponential,
    /// The speed is `rate_per_s` times the length still to go.
    Proportional,
    /// Pays out only above `tension_n`, and reels in only below it.
    Threshold,
    /// Kissel's law: the tension follows the length and its rate.
    Tension,
    /// Hybrid simulation: the measured tension pulls a simulated mass of `mass_kg`, which the spool follows.
    VirtualMass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ShaperKind {
    /// Zero vibration: two parts for each mode, half its period apart.
    Zv,
    /// The same twice over, which takes twice as long and bears a wrong frequency better.
    Zvd,
}

/// A signal within bounds.
#[skip_serializing_none]
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    pub signal: SignalName,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// How long it must stay within them.
    #[serde(default)]
    #[schemars(range(min = 0, max = 604_800))]
    pub hold_s: f64,
    /// After this, the run fails.
    #[schemars(range(min = 0.001, max = 604_800))]
    pub timeout_s: f64,
}
