//! The bench as the twin simulates it, which may differ from the controller's model.

use serde::Serialize;
use serde_json::Value;

use super::{
    Bench, BodyLink, Camera, Dock, Drives, Floater, LoadCell, Overrides, PassiveBody, Spool, Start, Table,
    Tether, Twin,
};
use crate::settings::{Problem, suggest};
use crate::signals::Vec2;

/// The bench that the twin and the emulator simulate. It has no loop, limits or gains, so no controller can
/// be made from it. Likewise, the physics cannot be made from a [`Bench`].
#[derive(Debug, Clone, PartialEq)]
pub struct BuiltBench {
    pub table: Table,
    pub floater: Floater,
    pub tether: Tether,
    pub spool: Spool,
    pub dock: Option<Dock>,
    pub bodies: Vec<PassiveBody>,
    pub links: Vec<BodyLink>,
    pub camera: Camera,
    pub load_cell: LoadCell,
    pub drives: Option<Drives>,
    /// The solver's settings, and the effects that only the twin models.
    pub twin: Twin,
}

impl BuiltBench {
    /// How far the floater's centre can move from the table's centre, along x and y.
    pub fn reach_m(&self) -> Vec2 {
        self.table.reach_m(&self.floater)
    }
}

impl Bench {
    /// The bench that the twin simulates: this one, with the overrides under `[twin]` applied.
    pub fn as_built(&self) -> Result<BuiltBench, Problem> {
        let Self {
            table, floater, tether, spool, dock, bodies, links, camera, load_cell, drives, twin, ..
        } = self.clone();
        let mut built = BuiltBench {
            table,
            floater,
            tether,
            spool,
            dock,
            bodies,
            links,
            camera,
            load_cell,
            drives,
            twin,
        };
        let twin = &self.twin;
        // The loader has already turned the bench's material into a modulus and a density.
        built.tether.material = None;
        lay_over(&mut built.table, &twin.table.overrides, "table")?;
        lay_over(&mut built.floater, &twin.floater.overrides, "floater")?;
        lay_over(&mut built.tether, &twin.tether.overrides, "tether")?;
        if let Some(material) = built.tether.material {
            // The twin's material replaces the bench's modulus and density, but not those set under `[twin]`.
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
        lay_over(&mut built.dock, &twin.dock, "dock")?;
        built.lay_over_lists()?;
        Ok(built)
    }

    /// This bench as its file would read if it described `built` exactly.
    pub fn describing(&self, built: &BuiltBench) -> Self {
        let BuiltBench {
            table,
            floater,
            tether,
            spool,
            dock,
            bodies,
            links,
            camera,
            load_cell,
            drives,
            twin,
        } = built.clone();
        Self {
            table,
            floater,
            tether,
            spool,
            dock,
            bodies,
            links,
            camera,
            load_cell,
            drives,
            twin,
            ..self.clone()
        }
    }

    /// Checks that the bench as built fits together, and that the floater can be at `start` on it.
    pub fn validate_twin(&self, start: &Start) -> Result<(), Problem> {
        let built = self.as_built()?;
        self.validate_physical()?;
        self.describing(&built)
            .validate_physical()
            .map_err(|problem| Problem { key: format!("twin.{}", problem.key), ..problem })?;
        built.validate_attachment()?;
        start.validate(&built)?;
        start.validate_payloads(&built)
    }
}

impl BuiltBench {
    fn lay_over_lists(&mut self) -> Result<(), Problem> {
        for (index, overrides) in self.twin.bodies.iter().enumerate() {
            let place = match overrides.get("name").and_then(Value::as_str) {
                Some(name) => self.bodies.iter().position(|body| body.name == name).ok_or_else(|| {
                    let known = Vec::from_iter(self.bodies.iter().map(|body| body.name.as_str()));
                    let what = format!("there is no body named {name:?}");
                    Problem::new(format!("twin.body[{index}].name"), what, suggest(name, &known))
                })?,
                None => index,
            };
            lay_over(item(&mut self.bodies, place, "body")?, overrides, "body")?;
        }
        for (index, overrides) in self.twin.links.iter().enumerate() {
            let link = item(&mut self.links, index, "link")?;
            if overrides.contains_key("material") {
                link.youngs_modulus_pa = None;
            }
            lay_over(link, overrides, "link")?;
        }
        Ok(())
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
    fn validate(&self, built: &BuiltBench) -> Result<(), Problem> {
        let (position_m, reach_m) = (Vec2::from(self.position_m), built.reach_m());
        // The margin lets a floater start against a rail despite rounding.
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

fn item<'a, T>(list: &'a mut [T], index: usize, name: &str) -> Result<&'a mut T, Problem> {
    list.get_mut(index).ok_or_else(|| {
        let remedy = format!("declare it as a [[{name}]] first");
        Problem::new(format!("twin.{name}[{index}]"), format!("the bench has no such {name}"), remedy)
    })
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
