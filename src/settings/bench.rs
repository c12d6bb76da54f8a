//! A bench: what is on it, and how the loop runs it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Camera, Control, Drives, Floater, Limits, LoadCell, Scale, Spool, Table, Tether, Twin};
use crate::signals::Vec2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bench {
    #[serde(rename = "loop")]
    pub timing: LoopTiming,
    pub table: Table,
    pub floater: Floater,
    pub tether: Tether,
    pub spool: Spool,
    pub camera: Camera,
    pub load_cell: LoadCell,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drives: Option<Drives>,
    pub limits: Limits,
    #[serde(default)]
    pub control: Control,
    #[serde(default)]
    pub scale: Scale,
    pub twin: Twin,
}

/// The fixed-rate loop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoopTiming {
    /// Cycles a second.
    #[schemars(range(min = 10, max = 1000))]
    pub rate_hz: f64,
}

impl Bench {
    pub fn period_s(&self) -> f64 {
        1.0 / self.timing.rate_hz
    }

    /// How far the floater's centre can go from the table's, along x and y.
    pub fn reach_m(&self) -> Vec2 {
        Vec2::from(self.table.size_m).map(|side_m| (side_m - self.floater.diameter_m) / 2.0)
    }

    /// The built-in bench.
    #[cfg(test)]
    pub fn reference() -> Self {
        toml::from_str(include_str!("../../configs/benches/reference.toml")).unwrap()
    }
}
