//! Changes the twin's physical parameters, without changing the controller's model.

use std::path::Path;

use serde_json::{Value, json};

use super::layer::{Layer, VALIDATOR};
use super::load::with_material;
use super::validator::{Extent, deserialize};
use super::{BuiltIn, key};
use crate::settings::{Bench, Overrides, Problem, SettingsError};

const PHYSICAL: [&str; 10] =
    ["table", "floater", "tether", "spool", "dock", "body", "link", "camera", "load_cell", "twin"];
/// The keys of a sensor's section that the twin models. The others configure the driver.
const OF_A_SENSOR: [&str; 7] =
    ["rate_hz", "noise_m", "yaw_noise_deg", "noise_n", "delay_s", "fixed_to", "marker_height_m"];

impl Bench {
    /// The bench as the controller models it, which is without the overrides under `[twin]`.
    pub fn as_believed(&self) -> Self {
        let mut bench = self.clone();
        bench.repeated_keys().into_iter().for_each(|(_, overrides)| overrides.clear());
        (bench.twin.bodies, bench.twin.links) = Default::default();
        bench
    }

    /// This bench, with its twin's parameters changed by `file` and then by each `key.path=VALUE`. The twin's
    /// other parameters keep their values.
    pub fn rebuilt(&self, file: Option<&Path>, assignments: &[String]) -> Result<Self, SettingsError> {
        let mut layers = Vec::from_iter(
            file.map(|path| Layer::named(path, BuiltIn::BENCHES)).transpose()?.map(|(layer, _)| layer),
        );
        for assignment in assignments {
            layers.push(physical_assignment(assignment)?);
        }
        let locate = |problem: Problem| {
            let place = layers.iter().rev().find_map(|layer| layer.place_of(&problem.key));
            problem.at(place.unwrap_or("the twin's settings".to_owned()))
        };
        let mut built = self.description_of_twin().map_err(locate)?;
        for layer in &layers {
            let merged = with_material(layer.over(&json!(built))?, layer);
            let read = VALIDATOR.check(&merged, Extent::Whole).and_then(|()| deserialize::<Self>(&merged));
            built = read.and_then(|bench| bench.description_of_twin()).map_err(locate)?;
        }
        built.validate_physical().map_err(locate)?;

        let mut bench = self.clone();
        bench.twin = built.twin.clone();
        let (believed, built) =
            (json!(self.as_believed().description_of_twin().map_err(locate)?), json!(built));
        for (section, overrides) in bench.repeated_keys() {
            let is_sensor = matches!(section, "camera" | "load_cell");
            let differs = |(name, value): &(&String, &Value)| {
                believed[section][name] != **value && (!is_sensor || OF_A_SENSOR.contains(&name.as_str()))
            };
            let changed = built[section].as_object().into_iter().flatten().filter(differs);
            overrides.extend(changed.map(|(name, value)| (name.clone(), value.clone())));
        }
        for (list, overrides) in [("body", &mut bench.twin.bodies), ("link", &mut bench.twin.links)] {
            if believed[list] != built[list] {
                let items = built[list].as_array().into_iter().flatten();
                *overrides = items.filter_map(Value::as_object).cloned().collect();
            }
        }
        bench.as_built().map_err(locate)?;
        Ok(bench)
    }

    /// A bench whose own sections hold the parameters of this one's twin, with no overrides under `[twin]`.
    fn description_of_twin(&self) -> Result<Self, Problem> {
        Ok(self.describing(&self.as_built()?).as_believed())
    }

    fn repeated_keys(&mut self) -> [(&'static str, &mut Overrides); 7] {
        let twin = &mut self.twin;
        [
            ("table", &mut twin.table.overrides),
            ("floater", &mut twin.floater.overrides),
            ("tether", &mut twin.tether.overrides),
            ("spool", &mut twin.spool.overrides),
            ("dock", &mut twin.dock),
            ("camera", &mut twin.camera.overrides),
            ("load_cell", &mut twin.load_cell.overrides),
        ]
    }
}

fn physical_assignment(assignment: &str) -> Result<Layer, SettingsError> {
    match Layer::assignment(assignment)? {
        Layer::Override { place, key, .. } if !PHYSICAL.contains(&key::section(&key)) => {
            let remedy =
                format!("the controller stays as it was recorded, so set a key of {}", PHYSICAL.join(", "));
            Err(Problem::new(key, "this is no physical parameter", remedy).at(place))
        }
        layer => Ok(layer),
    }
}
