//! Settings that only a simulated bench has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    Bench, Drives, Overrides, Problem, TwinCamera, TwinFloater, TwinLoadCell, TwinSpool, TwinTable,
    TwinTether,
};
use crate::signals::{Vec2, is_default};

/// The simulated bench.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Twin {
    /// The solver's fixed time step.
    #[schemars(range(min = 1e-6, max = 0.02))]
    pub step_s: f64,
    /// In the tether at its starting length. The spool adds and removes more.
    #[schemars(range(min = 2, max = 1000))]
    pub segments: usize,
    pub sensors: SensorFidelity,
    #[serde(default, skip_serializing_if = "is_default")]
    pub table: TwinTable,
    #[serde(default, skip_serializing_if = "is_default")]
    pub floater: TwinFloater,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tether: TwinTether,
    #[serde(default, skip_serializing_if = "is_default")]
    pub spool: TwinSpool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub camera: TwinCamera,
    #[serde(default, skip_serializing_if = "is_default")]
    pub load_cell: TwinLoadCell,
    /// Where the emulator's drives differ from `[drives]`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "Drives")]
    pub drives: Overrides,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SensorFidelity {
    /// At their own rates, with delay and noise.
    Modelled,
    /// Every cycle, exact, without delay.
    Ideal,
}

/// The twin's state at time zero. Hardware starts from where it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Start {
    pub position_m: [f64; 2],
    #[schemars(inner(range(min = -10, max = 10)))]
    pub velocity_m_s: [f64; 2],
    pub yaw_deg: f64,
    #[schemars(range(min = -15, max = 15))]
    pub roll_deg: f64,
    #[schemars(range(min = -15, max = 15))]
    pub pitch_deg: f64,
}

impl Bench {
    /// The bench that the twin simulates: this one, with the keys repeated under `[twin]` laid over it.
    pub fn as_built(&self) -> Result<Bench, Problem> {
        let twin = &self.twin;
        let mut built = self.clone();
        // Loading has put the believed material into the figures.
        built.tether.material = None;
        lay_over(&mut built.table, &twin.table.overrides, "table")?;
        lay_over(&mut built.floater, &twin.floater.overrides, "floater")?;
        lay_over(&mut built.tether, &twin.tether.overrides, "tether")?;
        if let Some(material) = built.tether.material {
            // The twin's own material replaces the believed figures, but not the twin's own.
            built.tether.make_of(material);
            lay_over(&mut built.tether, &twin.tether.overrides, "tether")?;
            built.tether.material = None;
        }
        lay_over(&mut built.spool, &twin.spool.overrides, "spool")?;
        lay_over(&mut built.camera, &twin.camera.overrides, "camera")?;
        lay_over(&mut built.load_cell, &twin.load_cell.overrides, "load_cell")?;
        if let Some(drives) = &mut built.drives {
            lay_over(drives, &twin.drives, "drives")?;
        }
        Ok(built)
    }

    /// Checks that the bench as built fits together, and that the floater can be at `start` on it.
    pub fn validate_twin(&self, start: &Start) -> Result<(), Problem> {
        let built = self.as_built()?;
        self.validate_physical()?;
        built
            .validate_physical()
            .map_err(|problem| Problem { key: format!("twin.{}", problem.key), ..problem })?;
        built.validate_attachment()?;
        start.validate(&built)
    }

    fn validate_attachment(&self) -> Result<(), Problem> {
        let floater = &self.twin.floater;
        let offset_m = Vec2::from(floater.attachment_m).norm();
        let radius_m = self.floater.diameter_m / 2.0;
        if floater.height_m > self.tether.height_m && offset_m < 0.999 * radius_m {
            return Err(Problem::new(
                "twin.floater.height_m",
                format!("the tether would be tied inside a body {} m tall", floater.height_m),
                format!(
                    "lower it to tether.height_m, {} m, or move twin.floater.attachment_m to the rim, {radius_m} m out",
                    self.tether.height_m
                ),
            ));
        }
        Ok(())
    }
}

impl Start {
    fn validate(&self, built: &Bench) -> Result<(), Problem> {
        let (position_m, reach_m) = (Vec2::from(self.position_m), built.reach_m());
        // The margin lets a floater start on a rail in spite of rounding.
        if (position_m.abs() - reach_m).max() > 1e-6 {
            return Err(Problem::new(
                "start.position_m",
                format!("{:?} is off the table", self.position_m),
                format!("keep within ±{:.4} m in x and ±{:.4} m in y", reach_m.x, reach_m.y),
            ));
        }
        Ok(())
    }
}

fn lay_over<T>(section: &mut T, overrides: &Overrides, name: &str) -> Result<(), Problem>
where
    T: Serialize + serde::de::DeserializeOwned,
{
    if overrides.is_empty() {
        return Ok(());
    }
    let merged = serde_json::to_value(&*section).and_then(|mut value| {
        merge(&mut value, &Value::Object(overrides.clone()));
        serde_json::from_value(value)
    });
    *section = merged.map_err(|error| {
        Problem::new(format!("twin.{name}"), error.to_string(), format!("write its keys as in [{name}]"))
    })?;
    Ok(())
}

fn merge(base: &mut Value, layer: &Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, layer) => *base = layer.clone(),
    }
}
