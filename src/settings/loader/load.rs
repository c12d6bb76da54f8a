//! Layers the built-in bench, the bench file, the scenario, variables and `--set`, in that order.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::authority::{check_changes, names_a_program};
use super::layer::{Layer, VALIDATOR, VARIABLE_PREFIX};
use super::validator::{Extent, deserialize, from_json};
use super::{BuiltIn, Document, key};
use crate::settings::{
    Bench, ExternalController, LoadCellProtocol, Material, Problem, Settings, SettingsError,
};
use crate::signals::PlantKind;

/// Keys that make a file a scenario. `start` and `prepare` are not among them: a bench may have its own.
pub const SCENARIO_KEYS: [&str; 10] =
    ["name", "description", "tags", "plants", "duration_s", "step", "check", "metric", "fault", "labels"];

#[derive(Debug, Clone, Default)]
pub struct Sources {
    /// The bench: a file's path, or the name of a built-in bench.
    pub bench: Option<PathBuf>,
    /// The scenario: a file's path, or the name of a built-in scenario.
    pub scenario: Option<PathBuf>,
    /// The environment variables' names and values, as from [`variables`].
    pub variables: Vec<(String, String)>,
    /// The `--set` assignments, each as `key.path=VALUE`.
    pub overrides: Vec<String>,
}

/// This process's `TIPTILT__SECTION__KEY` variables.
pub fn variables() -> Vec<(String, String)> {
    let mut variables: Vec<_> = std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), value.to_string_lossy().into_owned()))
        .filter(|(name, _)| name.starts_with(VARIABLE_PREFIX))
        .collect();
    variables.sort();
    variables
}

pub fn load(sources: &Sources, plant: PlantKind) -> Result<Loaded, SettingsError> {
    Layers::read(sources)?.merge(plant)
}

/// Loads settings that do not describe a bench, by layering `defaults`, a file and each `key.path=VALUE`. The
/// result goes to `interpret`, and any problem that it returns is located in the layers.
pub fn load_standalone<T: JsonSchema + DeserializeOwned, U>(
    defaults: Document,
    file: Option<&Path>,
    assignments: &[String],
    interpret: impl FnOnce(T) -> Result<U, Problem>,
) -> Result<U, SettingsError> {
    let documents = [defaults].into_iter().chain(file.map(Document::read).transpose()?);
    let bench = documents.map(|document| Layer::File(document).into()).collect();
    let layers = Layers { bench, scenario: None, overrides: Vec::new(), bench_path: None };
    let layers = layers.with_overrides(assignments)?;
    from_json(&stack(layers.all())?).and_then(interpret).map_err(|problem| layers.locate(problem))
}

/// The parsed layers of settings. They are cheap to clone, and to merge again with further overrides.
#[derive(Debug, Clone)]
pub struct Layers {
    bench: Vec<Arc<Layer>>,
    scenario: Option<(String, Arc<Layer>)>,
    overrides: Vec<Arc<Layer>>,
    bench_path: Option<PathBuf>,
}

#[derive(Debug, Clone)]
pub struct Loaded {
    pub settings: Settings,
    /// The bench file's path, or `None` for a built-in bench.
    pub bench_path: Option<PathBuf>,
    layers: Layers,
}

impl Loaded {
    /// Adds the file and line, variable or flag that set the problem's key.
    pub fn locate(&self, problem: Problem) -> SettingsError {
        self.layers.locate(problem)
    }

    /// The working directory of the external law's program: the bench file's folder, unless an override names
    /// the program.
    pub fn controller_folder(&self) -> Option<&Path> {
        let is_overridden =
            self.layers.overrides.iter().any(|layer| layer.place_of("controller.command[0]").is_some());
        self.bench_path.as_deref()?.parent().filter(|folder| !is_overridden && *folder != Path::new(""))
    }
}

impl Layers {
    pub fn read(sources: &Sources) -> Result<Self, SettingsError> {
        let reference = Document::parse("built-in bench", BuiltIn::BENCHES.text("reference").unwrap_or(""))?;
        let mut layers = Self {
            bench: vec![Layer::BuiltIn(reference).into()],
            scenario: None,
            overrides: Vec::new(),
            bench_path: None,
        };
        if let Some(path) = &sources.bench {
            let (layer, path) = Layer::named(path, BuiltIn::BENCHES)?;
            if let Some((key, place)) =
                SCENARIO_KEYS.iter().find_map(|key| Some((*key, layer.place_of(key)?)))
            {
                let remedy = "give a scenario as the argument, and only a bench file to --bench";
                return Err(Problem::new(key, "this key belongs in a scenario", remedy).at(place));
            }
            layers.bench.push(layer.into());
            layers.bench_path = path;
        }
        if let Some(path) = &sources.scenario {
            layers = layers.with_scenario(path)?;
        }
        for (name, value) in &sources.variables {
            layers.overrides.push(Layer::variable(name, value)?.into());
        }
        layers.with_overrides(&sources.overrides)
    }

    /// These layers, with this file or built-in scenario in place of the present scenario.
    pub fn with_scenario(&self, path: &Path) -> Result<Self, SettingsError> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let (layer, _) = Layer::named(path, BuiltIn::SCENARIOS)?;
        refuse_program(&layer)?;
        Ok(Self { scenario: Some((name, layer.into())), ..self.clone() })
    }

    /// These layers, with a scenario that is given as text.
    pub fn with_scenario_text(&self, name: &str, text: &str) -> Result<Self, SettingsError> {
        let layer = Layer::file(Document::parse(name, text)?)?;
        refuse_program(&layer)?;
        Ok(Self { scenario: Some((name.to_owned(), layer.into())), ..self.clone() })
    }

    /// These layers, with each `key.path=VALUE` on top.
    pub fn with_overrides(&self, assignments: &[String]) -> Result<Self, SettingsError> {
        let mut layers = self.clone();
        for assignment in assignments {
            layers.overrides.push(Layer::assignment(assignment)?.into());
        }
        Ok(layers)
    }

    /// Like [`Self::with_overrides`], for a client of the daemon, which may not name a program.
    pub fn with_requested_overrides(&self, assignments: &[String]) -> Result<Self, SettingsError> {
        assignments.iter().try_for_each(|assignment| refuse_program(&Layer::assignment(assignment)?))?;
        self.with_overrides(assignments)
    }

    /// Merges the layers and validates the result. A scenario that does not run on `plant` is refused with a
    /// problem whose key is `plants`.
    pub fn merge(&self, plant: PlantKind) -> Result<Loaded, SettingsError> {
        let merged = stack(self.all())?;
        let mut settings = self.interpret(&merged, plant).map_err(|problem| self.locate(problem))?;
        if let (Some(drives), Some(path)) = (&mut settings.bench.drives, &self.bench_path) {
            drives.anchor_profiles(path);
        }
        Ok(Loaded { settings, bench_path: self.bench_path.clone(), layers: self.clone() })
    }

    fn interpret(&self, merged: &Value, plant: PlantKind) -> Result<Settings, Problem> {
        // Generating the schema takes a twentieth as long as a short run on the twin.
        if !self.all().all(|layer| matches!(layer, Layer::BuiltIn(_))) {
            VALIDATOR.check(merged, Extent::Whole)?;
        }
        // Deserialized separately, because serde loses an error's key inside a flattened struct.
        let mut settings = Settings { scenario: deserialize(merged)?, bench: deserialize(merged)? };
        settings.scenario.check_plant(plant)?;
        if let Some((name, _)) = &self.scenario {
            settings.scenario.name.get_or_insert_with(|| name.clone());
            check_changes(&self.bench_alone(), &serde_json::json!(settings.bench), plant)?;
        }
        settings.validate(plant)?;
        Ok(settings)
    }

    /// The bench without the scenario. Its defaults are filled in if it is complete enough to deserialize.
    fn bench_alone(&self) -> Value {
        let overrides = self.overrides.iter().map(Arc::as_ref);
        let of_bench =
            overrides.filter(|layer| SCENARIO_KEYS.iter().all(|key| layer.place_of(key).is_none()));
        let merged = stack(self.bench.iter().map(Arc::as_ref).chain(of_bench))
            .or_else(|_| stack(self.bench.iter().map(Arc::as_ref)))
            .unwrap_or_default();
        serde_json::from_value::<Bench>(merged.clone()).map_or(merged, |bench| serde_json::json!(bench))
    }

    fn all(&self) -> impl DoubleEndedIterator<Item = &Layer> {
        let scenario = self.scenario.iter().map(|(_, layer)| layer);
        self.bench.iter().chain(scenario).chain(&self.overrides).map(Arc::as_ref)
    }

    fn locate(&self, problem: Problem) -> SettingsError {
        let last_file = || {
            self.all().rev().find_map(|layer| match layer {
                Layer::BuiltIn(document) | Layer::File(document) => Some(document.name().to_owned()),
                Layer::Override { .. } => None,
            })
        };
        let place = std::iter::successors(Some(problem.key.as_str()), |key| key::parent(key))
            .find_map(|key| self.all().rev().find_map(|layer| layer.place_of(key)))
            .or_else(last_file);
        problem.at(place.unwrap_or_default())
    }
}

impl Settings {
    /// Checks the settings stored with a run against the same ranges and rules as a file.
    pub fn check_stored(&self) -> Result<(), Problem> {
        VALIDATOR.check(&serde_json::json!(self), Extent::Whole)?;
        self.bench.validate()
    }
}

/// Merges the layers in order. The first one must be the built-in bench.
fn stack<'a>(layers: impl Iterator<Item = &'a Layer>) -> Result<Value, SettingsError> {
    let layers: Vec<_> = layers.collect();
    let states_delay = layers.iter().skip(1).any(|layer| layer.place_of("load_cell.delay_s").is_some());
    let merged = layers.into_iter().try_fold(Value::from(Map::new()), |mut merged, layer| {
        if let Layer::Override { place, key, .. } = layer {
            for (end, _) in key.match_indices('[') {
                merged =
                    with_list(merged, &key[..end], &key[end + 1..]).map_err(|problem| problem.at(place))?;
            }
        }
        layer.over(&merged).map(|merged| with_one_law(with_material(merged, layer), layer))
    })?;
    Ok(if states_delay { merged } else { with_usual_delay(merged) })
}

/// Sets `load_cell.delay_s` to the usual delay of the load cell's preset, if it has one.
fn with_usual_delay(mut merged: Value) -> Value {
    let cell = &merged["load_cell"];
    let preset = LoadCellProtocol::deserialize(&cell["protocol"]).ok().zip(cell["rate_hz"].as_f64());
    if let Some(delay_s) = preset.and_then(|(protocol, rate_hz)| protocol.usual_delay_s(rate_hz)) {
        merged["load_cell"]["delay_s"] = delay_s.into();
    }
    merged
}

fn refuse_program(layer: &Layer) -> Result<(), SettingsError> {
    let mut keys = ["command"]
        .into_iter()
        .chain(ExternalController::UDP_KEYS)
        .map(|name| key::child("controller", name));
    keys.find_map(|key| Some(names_a_program(&key).at(layer.place_of(&key)?))).map_or(Ok(()), Err)
}

/// If `layer` names an external law, removes the lower layers' keys for the other transport: a command
/// replaces UDP, and UDP a command.
fn with_one_law(mut merged: Value, layer: &Layer) -> Value {
    let replaced: &[&str] =
        match ["controller.command", "controller.udp"].map(|key| layer.place_of(key).is_some()) {
            [true, false] => &ExternalController::UDP_KEYS,
            [false, true] => &["command"],
            _ => &[],
        };
    if let Some(controller) = merged.get_mut("controller").and_then(Value::as_object_mut) {
        let is_own = |name: &str| layer.place_of(&key::child("controller", name)).is_some();
        controller.retain(|name, _| !replaced.contains(&name.as_str()) || is_own(name));
    }
    merged
}

/// If `layer` names a tether material, applies that material's modulus and density, unless the layer sets
/// them itself.
pub(super) fn with_material(mut merged: Value, layer: &Layer) -> Value {
    let named = layer.place_of("tether.material").and(key::value_at(&merged, "tether.material"));
    if let Some(Ok(material)) = named.map(Material::deserialize) {
        let figures = [
            ("youngs_modulus_pa", material.youngs_modulus_pa()),
            ("density_kg_m3", material.density_kg_m3()),
        ];
        for (name, figure) in figures {
            if layer.place_of(&key::child("tether", name)).is_none() {
                merged["tether"][name] = figure.into();
            }
        }
    }
    merged
}

/// Checks that the index at the start of `rest` is in the list at `key`, or just past its end. An absent list
/// first gets its default.
fn with_list(merged: Value, key: &str, rest: &str) -> Result<Value, Problem> {
    let merged = if key::value_at(&merged, key).is_some() { merged } else { with_default(merged, key) };
    let length = key::value_at(&merged, key).and_then(Value::as_array).map_or(0, Vec::len);
    match rest.split(']').next().and_then(|digits| digits.parse::<usize>().ok()) {
        Some(index) if index > length => Err(Problem::new(
            key::item(key, index),
            format!("there is no such item, since `{key}` has {length}"),
            "count from 0",
        )),
        _ => Ok(merged),
    }
}

/// Writes out the default of `key`, so that one item of it can be changed.
fn with_default(merged: Value, key: &str) -> Value {
    let spelt_out = || {
        let defaults = serde_json::json!(deserialize::<Settings>(&merged).ok()?);
        let value = key::value_at(&defaults, key)?.clone();
        Layer::Override { place: String::new(), key: key.to_owned(), value }.over(&merged).ok()
    };
    spelt_out().unwrap_or(merged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_scenario_on_every_built_in_bench_obeys_the_schema() {
        for (bench, _) in BuiltIn::BENCHES.all() {
            for (scenario, _) in BuiltIn::SCENARIOS.all() {
                let (bench, scenario) = (Some(bench.into()), Some(scenario.into()));
                let sources = Sources { bench, scenario, ..Sources::default() };
                let merged = stack(Layers::read(&sources).unwrap().all()).unwrap();
                assert_eq!(VALIDATOR.check(&merged, Extent::Whole), Ok(()), "{sources:?}");
            }
        }
    }
}
