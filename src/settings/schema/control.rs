//! Gains, limits and scale.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signals::Pid;

/// The control loops. Gains that are not set here are designed from the bench's model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Control {
    #[serde(flatten)]
    pub gains: ChosenGains,
    /// Corner frequency of the low-pass filter on the load cell.
    #[schemars(range(min = 0.1, max = 200))]
    pub tension_filter_hz: f64,
    /// The speed at which tension mode creeps toward the end of a slack tether. The default is designed from
    /// the tether's stiffness, the floater's mass and the target tension.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-4, max = 0.05))]
    pub creep_speed_m_s: Option<f64>,
    /// How far the tether's true length may differ from `tether.length_m`.
    #[schemars(range(min = 0.005, max = 1))]
    pub tether_search_m: f64,
}

impl Default for Control {
    fn default() -> Self {
        Self {
            gains: ChosenGains::default(),
            tension_filter_hz: 3.0,
            creep_speed_m_s: None,
            tether_search_m: 0.025,
        }
    }
}

/// Gains to use instead of designed ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ChosenGains {
    /// The tension PID's gains, from an error in newtons to an acceleration in bench m/s².
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tension_pid: Option<Pid>,
    /// The position PID's gains, from an error in metres to an acceleration in bench m/s².
    #[serde(skip_serializing_if = "Option::is_none")]
    pub position_pid: Option<Pid>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lqr: Option<LqrWeights>,
}

impl ChosenGains {
    /// These gains, with any that are missing taken from `earlier`.
    pub fn over(self, earlier: Self) -> Self {
        Self {
            tension_pid: self.tension_pid.or(earlier.tension_pid),
            position_pid: self.position_pid.or(earlier.position_pid),
            lqr: self.lqr.or(earlier.lqr),
        }
    }
}

/// The diagonals of the LQR's cost matrices.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LqrWeights {
    /// The state weights: on x, y, and the velocities along x and y.
    #[schemars(inner(range(min = 0, max = 1e12)))]
    pub q: [f64; 4],
    /// The input weights: on the commanded accelerations along x and y.
    #[schemars(inner(range(min = 1e-9, max = 1e12)))]
    pub r: [f64; 2],
}

impl Default for LqrWeights {
    fn default() -> Self {
        Self { q: [3200.0, 3200.0, 200.0, 200.0], r: [140.0, 140.0] }
    }
}

impl std::fmt::Display for LqrWeights {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "q = {:?}, r = {:?}", self.q, self.r)
    }
}

/// The safety limits, past which a fault stops the bench. A scenario may tighten them, but never widen them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Limits {
    #[schemars(range(min = 0.001, max = 10_000))]
    pub tension_n: f64,
    #[schemars(range(min = 0.001, max = 10))]
    pub speed_m_s: f64,
    /// The longest wait for a new pose.
    #[schemars(range(min = 0.005, max = 2))]
    pub pose_age_s: f64,
    /// The most that the camera's delay may grow, measured by its frames' own timestamps.
    #[schemars(range(min = 0.005, max = 2))]
    pub pose_delay_s: f64,
    /// The longest wait for a new load-cell reading.
    #[schemars(range(min = 0.005, max = 2))]
    pub tension_age_s: f64,
    /// The longest wait for a drive or the interlock inputs to answer.
    #[schemars(range(min = 0.01, max = 5))]
    pub drive_age_s: f64,
    /// The largest distance between a measured position and the predicted one.
    #[schemars(range(min = 0.001, max = 1))]
    pub pose_jump_m: f64,
    /// The largest difference between a leg's reported angle and its recent commands.
    #[schemars(range(min = 0.01, max = 15))]
    pub following_error_deg: f64,
    /// The largest difference between the spool's reported length and its commanded ramp.
    #[schemars(range(min = 1e-4, max = 1))]
    pub spool_error_m: f64,
    /// The largest sustained acceleration that neither the tilt nor the tether explains.
    #[schemars(range(min = 0.001, max = 10))]
    pub disturbance_m_s2: f64,
    /// The most that the load cell may read with a slack tether, when arming.
    #[schemars(range(min = 1e-4, max = 100))]
    pub slack_tension_n: f64,
    /// The largest fraction of cycles that may be missed, over about two seconds.
    #[schemars(range(min = 0.01, max = 0.9))]
    pub missed_share: f64,
    /// The highest speed at which the probe may reach the dock.
    #[schemars(range(min = 0.001, max = 10))]
    pub dock_speed_m_s: f64,
    /// The highest closing speed between the floater and a passive body.
    #[schemars(range(min = 0.001, max = 10))]
    pub impact_speed_m_s: f64,
    /// The highest yaw rate. The thrusters give no torque that would spin the floater faster.
    #[schemars(range(min = 1, max = 720))]
    pub yaw_rate_deg_s: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            tension_n: 2.0,
            speed_m_s: 0.5,
            pose_age_s: 0.2,
            pose_delay_s: 0.06,
            tension_age_s: 0.25,
            drive_age_s: 0.4,
            pose_jump_m: 0.02,
            following_error_deg: 0.2,
            spool_error_m: 0.005,
            disturbance_m_s2: 0.06,
            slack_tension_n: 0.02,
            missed_share: 0.3,
            dock_speed_m_s: 0.12,
            impact_speed_m_s: 0.25,
            yaw_rate_deg_s: 180.0,
        }
    }
}

/// The similarity scaling between orbit and bench. Each factor is orbit ÷ bench, and overrides the preset's.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scale {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preset: Option<ScalePreset>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-3, max = 1e9))]
    pub length: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-3, max = 1e9))]
    pub time: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-3, max = 1e9))]
    pub mass: Option<f64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ScalePreset {
    /// A length factor of 50 and a time factor of 20.
    Tethered,
    /// A length factor of 700 and a time factor of 500.
    FreeFlight,
}

impl Scale {
    /// The scale factors, or `None` if no scale is set. A factor that neither a key nor the preset gives
    /// is 1.
    pub fn factors(&self) -> Option<ScaleFactors> {
        let (length, time) = match self.preset {
            Some(ScalePreset::Tethered) => (50.0, 20.0),
            Some(ScalePreset::FreeFlight) => (700.0, 500.0),
            None => (1.0, 1.0),
        };
        (*self != Self::default()).then(|| ScaleFactors {
            length: self.length.unwrap_or(length),
            time: self.time.unwrap_or(time),
            mass: self.mass.unwrap_or(1.0),
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ScaleFactors {
    pub length: f64,
    pub time: f64,
    pub mass: f64,
}

impl ScaleFactors {
    pub fn speed(self) -> f64 {
        self.length / self.time
    }

    pub fn force(self) -> f64 {
        self.mass * self.length / self.time.powi(2)
    }
}
