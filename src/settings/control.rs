//! Gains, limits and scale.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Control {}

/// Past these, a fault stops the bench. A scenario may tighten them, never widen them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Limits {
    #[schemars(range(min = 0.001, max = 10_000))]
    pub tension_n: f64,
    #[schemars(range(min = 0.001, max = 10))]
    pub speed_m_s: f64,
    /// The longest wait for a new pose.
    #[schemars(range(min = 0.005, max = 2))]
    pub pose_age_s: f64,
    /// The longest wait for a new load-cell reading.
    #[schemars(range(min = 0.005, max = 2))]
    pub tension_age_s: f64,
}

/// Similarity between orbit and bench. Each factor is orbit ÷ bench.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Scale {}

impl Scale {
    /// `None` if no scale is set.
    pub fn factors(&self) -> Option<ScaleFactors> {
        None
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
