//! The bench settings: the controller's model of the bench, and how the loop runs it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    BodyLink, Camera, Control, Dock, Drives, ExternalController, Floater, Limits, LoadCell, PassiveBody,
    Scale, Spool, Table, Tether, Twin,
};
use crate::settings::Problem;
use crate::signals::{Vec2, is_default};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Bench {
    #[serde(rename = "loop")]
    pub timing: LoopTiming,
    pub table: Table,
    pub floater: Floater,
    pub tether: Tether,
    pub spool: Spool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dock: Option<Dock>,
    #[serde(default, rename = "body", skip_serializing_if = "Vec::is_empty")]
    pub bodies: Vec<PassiveBody>,
    #[serde(default, rename = "link", skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<BodyLink>,
    pub camera: Camera,
    pub load_cell: LoadCell,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub drives: Option<Drives>,
    pub limits: Limits,
    #[serde(default)]
    pub control: Control,
    #[serde(default, skip_serializing_if = "is_default")]
    pub controller: ExternalController,
    #[serde(default)]
    pub scale: Scale,
    pub twin: Twin,
}

/// The fixed-rate loop.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LoopTiming {
    /// The loop's rate, in cycles per second.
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

    /// How far the floater's centre can move from the table's centre, along x and y.
    pub fn reach_m(&self) -> Vec2 {
        self.table.reach_m(&self.floater)
    }

    pub fn validate(&self) -> Result<(), Problem> {
        if self.timing.spin_s > 0.9 * self.period_s() {
            return Err(Problem::new(
                "loop.spin_s",
                format!("{} s would keep a processor busy all the time", self.timing.spin_s),
                format!("use at most {:.6} s, which is 90% of the period", 0.9 * self.period_s()),
            ));
        }
        self.controller.validate(self.timing.rate_hz)?;
        let most_deg = (0.75 * self.limits.following_error_deg).min(self.table.max_tilt_deg / 2.0);
        if self.table.backlash_deg > most_deg {
            return Err(Problem::new(
                "table.backlash_deg",
                format!("{}° of play is more than can be cancelled", self.table.backlash_deg),
                format!(
                    "use at most {most_deg:.3}°, which is 75% of limits.following_error_deg or half of table.max_tilt_deg"
                ),
            ));
        }
        self.validate_physical()
    }

    /// Checks that the table, floater, tether, spool and payloads fit together.
    pub fn validate_physical(&self) -> Result<(), Problem> {
        let Self { table, floater, tether, spool, .. } = self;
        if self.reach_m().min() <= 0.0 {
            return Err(Problem::new(
                "floater.diameter_m",
                format!(
                    "a floater of {} m cannot move on a table of {:?} m",
                    floater.diameter_m, table.size_m
                ),
                "make it smaller than both sides of table.size_m",
            ));
        }
        let [[roll, into_roll], [into_pitch, pitch]] = table.gain;
        let is_plausible = |own: f64, other: f64| (0.2..=5.0).contains(&own) && other.abs() <= 0.7 * own;
        if !(is_plausible(roll, into_roll) && is_plausible(pitch, into_pitch)) {
            return Err(Problem::new(
                "table.gain",
                format!("{:?} is no gain of a working table", table.gain),
                "keep the diagonal from 0.2 to 5, and the rest of each row below 70% of it; \
                 a reversed leg needs a negative counts_per_m",
            ));
        }
        if spool.min_length_m > spool.capacity_m {
            return Err(Problem::new(
                "spool.min_length_m",
                format!(
                    "{} m is more than the spool's capacity of {} m",
                    spool.min_length_m, spool.capacity_m
                ),
                "lower it, or raise spool.capacity_m",
            ));
        }
        if tether.attached && !(spool.min_length_m..=spool.capacity_m).contains(&tether.length_m) {
            return Err(Problem::new(
                "tether.length_m",
                format!(
                    "{} m is outside the spool's range of {} to {} m",
                    tether.length_m, spool.min_length_m, spool.capacity_m
                ),
                "change it, or spool.min_length_m and spool.capacity_m",
            ));
        }
        self.validate_payloads()
    }

    /// The built-in bench.
    #[cfg(test)]
    pub fn reference() -> Self {
        toml::from_str(include_str!("../../../configs/benches/reference.toml")).unwrap()
    }
}
