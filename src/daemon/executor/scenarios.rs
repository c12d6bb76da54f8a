//! Loading of the scenarios that clients request.

use std::path::Path;

use serde_json::json;

use crate::daemon::api::{ApiError, BuiltInScenario, ScenarioChoice};
use crate::daemon::runs::Runs;
use crate::settings::{BuiltIn, Layers, Loaded, Problem, check_changes, suggest};
use crate::signals::PlantKind;

/// Loads and validates the settings for a client's choice of scenario.
pub fn load(
    choice: &ScenarioChoice,
    layers: &Layers,
    plant: PlantKind,
    runs: &Runs,
) -> Result<Loaded, ApiError> {
    let text = choice.toml.as_deref().or(BuiltIn::SCENARIOS.text(&choice.name)).ok_or_else(|| {
        let known: Vec<_> = BuiltIn::SCENARIOS.all().map(|(name, _)| name).collect();
        Problem::new("name", "no built-in scenario has this name", suggest(&choice.name, &known))
    })?;
    let mut loaded =
        layers.with_scenario_text(&choice.name, text)?.with_requested_overrides(&choice.set)?.merge(plant)?;

    // Only whoever started the daemon may choose the bench, its limits and its files.
    let own = layers.merge(plant)?.settings.bench;
    check_changes(&json!(own), &json!(loaded.settings.bench), plant)?;
    if own.drives != loaded.settings.bench.drives {
        return Err(
            Problem::new("drives", "a request cannot change the drives", "change the bench file").into()
        );
    }
    let scenario = &mut loaded.settings.scenario;
    let keys: Vec<_> = scenario.checks_and_metrics().map(|(key, _)| key).collect();
    for (key, check) in keys.iter().zip(scenario.checks.iter_mut().chain(&mut scenario.metrics)) {
        if let Some(baseline) = &mut check.baseline {
            *baseline =
                runs.confine(baseline).ok_or_else(|| outside(format!("{key}.baseline"), runs.dir()))?;
        }
    }
    for (index, step) in loaded.settings.scenario.steps.iter_mut().enumerate() {
        if let Some(file) = &mut step.trajectory {
            *file =
                runs.confine(file).ok_or_else(|| outside(format!("step[{index}].trajectory"), runs.dir()))?;
        }
    }
    Ok(loaded)
}

fn outside(key: String, runs_dir: &Path) -> Problem {
    let remedy = format!("copy it into {}, and name it from there", runs_dir.display());
    Problem::new(key, "it is not in the daemon's runs folder", remedy)
}

pub fn built_in() -> Vec<BuiltInScenario> {
    let description =
        |text: &str| Some(text.parse::<toml::Table>().ok()?.get("description")?.as_str()?.to_owned());
    (BuiltIn::SCENARIOS.all())
        .map(|(name, text)| BuiltInScenario { name, description: description(text).unwrap_or_default() })
        .collect()
}
