//! Scenarios that clients ask for.

use std::path::Path;

use serde_json::json;

use super::Keeper;
use super::session::Session;
use crate::daemon::api::{ApiError, BuiltInScenario, ErrorCode, Geometry, Progress, ScenarioChoice};
use crate::session::runtime::Interrupts;
use crate::session::{Options, Plan, RunError, tuning};
use crate::settings::{BuiltIn, Loaded, Problem, check_changes, suggest};
use crate::signals::PlantKind;

impl Keeper {
    /// Hardware stays open. A twin or an emulator is built anew, from the scenario's settings and start.
    pub fn play(&mut self, choice: &ScenarioChoice, permit: Interrupts) -> Result<(), ApiError> {
        let options = Options { seed: choice.seed.unwrap_or(self.plan.options.seed), ..self.plan.options };
        let mut plan = Plan::new(self.load(choice)?, options).map_err(refusal)?;
        plan.judge().map_err(refusal)?;
        self.require_ready(&permit)?;
        let dir = self.begin_recording(&mut plan)?;
        let is_hardware = options.plant == PlantKind::Hardware;
        plan.attendance.tare_n = self.tare_n.filter(|_| is_hardware);

        let station = self.end_session().parked.map(|parked| parked.station).filter(|_| is_hardware);
        {
            let setup = &mut self.hub.view().setup;
            let duration_s = plan.approved.script.duration_s;
            setup.scenario = Some(Progress { name: plan.header().scenario, t_s: None, duration_s });
            setup.bench = Geometry::from(&plan.settings().bench);
            setup.warnings = plan.approved.warnings.clone();
        }
        self.launch(Session::scenario(&self.hub, plan.clone(), station, dir.clone(), permit), &dir);
        if let Ok(tuning) = tuning(plan.settings(), plan.conditions.bus_period_s) {
            self.hub.view().setup.gains = (&tuning).into();
        }
        self.wait_until(f64::INFINITY, |_| true);
        self.recover()
    }

    fn load(&self, choice: &ScenarioChoice) -> Result<Loaded, ApiError> {
        let (layers, plant) = (&self.config.layers, self.plan.options.plant);
        let text = choice.toml.as_deref().or(BuiltIn::SCENARIOS.text(&choice.name)).ok_or_else(|| {
            let known: Vec<_> = BuiltIn::SCENARIOS.all().map(|(name, _)| name).collect();
            Problem::new("name", "no built-in scenario has this name", suggest(&choice.name, &known))
        })?;
        let mut loaded =
            layers.with_scenario_text(&choice.name, text)?.with_overrides(&choice.set)?.merge(plant)?;

        // The bench, its limits and its files are for whoever started the daemon to say.
        let own = layers.merge(plant)?.settings.bench;
        check_changes(&json!(own), &json!(loaded.settings.bench), plant)?;
        if own.drives != loaded.settings.bench.drives {
            return Err(Problem::new(
                "drives",
                "a request cannot change the drives",
                "change the bench file",
            )
            .into());
        }
        for (index, check) in loaded.settings.scenario.checks.iter_mut().enumerate() {
            if let Some(baseline) = &mut check.baseline {
                *baseline =
                    self.hub.runs.confine(baseline).ok_or_else(|| outside(index, self.hub.runs.dir()))?;
            }
        }
        Ok(loaded)
    }
}

fn outside(index: usize, runs_dir: &Path) -> Problem {
    let remedy = format!("copy it into {}, and name it from there", runs_dir.display());
    Problem::new(format!("check[{index}].baseline"), "it is not in the daemon's runs folder", remedy)
}

pub fn refusal(error: RunError) -> ApiError {
    match error {
        RunError::Settings(error) => error.into(),
        other => ErrorCode::Refused.because(other),
    }
}

pub fn built_in() -> Vec<BuiltInScenario> {
    let description =
        |text: &str| Some(text.parse::<toml::Table>().ok()?.get("description")?.as_str()?.to_owned());
    (BuiltIn::SCENARIOS.all())
        .map(|(name, text)| BuiltInScenario { name, description: description(text).unwrap_or_default() })
        .collect()
}
