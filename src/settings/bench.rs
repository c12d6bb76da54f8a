//! A bench: what is on it, and how the loop runs it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Camera, Control, Drives, Floater, Limits, LoadCell, Problem, Scale, Spool, Table, Tether, Twin};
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
    /// Wake this long before each deadline and spin until it, trading processor time for punctuality.
    #[serde(default)]
    #[schemars(range(min = 0, max = 0.01))]
    pub spin_s: f64,
    /// Run the cycle's thread under SCHED_FIFO at this priority. The default is ordinary scheduling.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 99))]
    pub priority: Option<u8>,
    /// Keep the process in memory, so that no page fault delays a cycle.
    #[serde(default)]
    pub lock_memory: bool,
    /// Pin the cycle's thread to this processor, counting from 0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(max = 1023))]
    pub cpu: Option<usize>,
}

impl Bench {
    pub fn period_s(&self) -> f64 {
        1.0 / self.timing.rate_hz
    }

    /// How far the floater's centre can go from the table's, along x and y.
    pub fn reach_m(&self) -> Vec2 {
        Vec2::from(self.table.size_m).map(|side_m| (side_m - self.floater.diameter_m) / 2.0)
    }

    pub fn validate(&self) -> Result<(), Problem> {
        if self.timing.spin_s > 0.9 * self.period_s() {
            return Err(Problem::new(
                "loop.spin_s",
                format!("{} s would keep a processor busy all the time", self.timing.spin_s),
                format!("use at most {:.6} s, which is 90% of the period", 0.9 * self.period_s()),
            ));
        }
        self.validate_physical()
    }

    /// The built-in bench.
    #[cfg(test)]
    pub fn reference() -> Self {
        toml::from_str(include_str!("../../configs/benches/reference.toml")).unwrap()
    }
}
