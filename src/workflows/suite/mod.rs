//! Folders of scenarios, run as one acceptance test.
//!
//! Every file is read, and every scenario passes preflight, before the first one runs.

mod bench;
mod case;
mod discovery;
mod files;
mod filter;
mod junit;
mod matrix;
mod page;
mod requirements;
mod results;
mod runner;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use jiff::Timestamp;

pub use case::{CaseOutcome, CaseResult};
pub use discovery::{Discovery, discover};
pub use files::INDEX_FILE;
pub use filter::ScenarioFilter;
pub use requirements::{Requirement, read_requirements};
pub use results::SuiteResults;
pub use runner::SuiteProgress;

use super::Batch;
use crate::recording::RecordingError;
use crate::session::file_name_for;
use crate::session::runtime::Interrupts;
use crate::session::{Folder, Options, Plan, SessionError};
use crate::settings::{Layers, Loaded};
use crate::signals::PlantKind;
use bench::RealBench;
use discovery::{ScenarioError, ScenarioFile};
use runner::{Case, CaseRunner};

/// Scenarios that have passed preflight, in running order.
pub struct Suite {
    cases: Vec<Case>,
    options: Options,
}

impl Suite {
    /// Takes each scenario through preflight. The error has an item for each scenario that cannot run.
    pub fn plan(
        scenarios: Vec<ScenarioFile>,
        bench: &Layers,
        options: Options,
    ) -> Result<Self, Vec<ScenarioError>> {
        let width = scenarios.len().to_string().len();
        let (mut cases, mut errors) = (Vec::new(), Vec::new());
        let names: Vec<_> = scenarios.iter().map(|scenario| scenario.name.clone()).collect();
        for (index, mut scenario) in scenarios.into_iter().enumerate() {
            scenario.title = match names.iter().filter(|name| **name == scenario.name).count() {
                1 => scenario.name.clone(),
                _ => format!("{} ({})", scenario.name, scenario.path.display()),
            };
            let folder = format!("{:0width$}-{}", index + 1, file_name_for(&scenario.name));
            let ready = scenario.runs_on(options.plant).then(|| plan_case(&scenario.path, bench, options));
            match ready.transpose() {
                Ok(ready) => {
                    if let Some((loaded, _)) = &ready {
                        scenario.checks = loaded.settings.scenario.checks.clone();
                    }
                    cases.push(Case { scenario, folder, ready });
                }
                Err(error) => errors.push(scenario.locate(error)),
            }
        }
        if errors.is_empty() { Ok(Self { cases, options }) } else { Err(errors) }
    }

    /// The title and plan of each scenario that is going to run.
    pub fn plans(&self) -> impl Iterator<Item = (&str, &Plan)> {
        self.cases.iter().filter_map(|case| Some((case.scenario.title.as_str(), &case.ready.as_ref()?.1)))
    }

    /// Tries the external law once for each set of signals that scenarios read from it.
    pub fn try_laws(&self) -> Result<(), SessionError> {
        let plans = self.plans().map(|(_, plan)| plan).filter(|plan| plan.settings().hands_over());
        let distinct = BTreeMap::from_iter(plans.map(|plan| (plan.settings().logged_values_read(), plan)));
        distinct.values().try_for_each(|plan| plan.try_law(&Interrupts::default()))
    }

    /// Creates the suite's folder, unless that would overwrite any results.
    pub fn claim(&self, folder: &Folder) -> Result<PathBuf, RecordingError> {
        folder.check_free()?;
        let own = self.cases.iter().map(|case| case.folder.as_str());
        folder.claim_for("suite", self.options.plant, &own.chain(files::FILES).collect::<Vec<_>>())
    }

    /// Runs the suite: in parallel on the twin, and one scenario at a time on the real-time plants.
    pub fn run(
        &self,
        dir: &Path,
        requirements: &[Requirement],
        batch: &Batch,
        interrupts: &Interrupts,
        progress: &dyn SuiteProgress,
    ) -> SuiteResults {
        let (started_at, started) = (Timestamp::now(), Instant::now());
        let runner = CaseRunner { dir, interrupts, progress, plant: self.options.plant };
        let simulated = |case: &Case| runner.take(case, |_, plan| runner.play(case, plan, &mut None));
        let cases = match self.options.plant {
            PlantKind::Twin => batch.map(&self.cases, simulated),
            // Each scenario gets an emulator of its own, at its own start and with its own bench.
            PlantKind::Emulator => self.cases.iter().map(simulated).collect(),
            PlantKind::Hardware => {
                let mut bench = RealBench::new(self.options);
                self.cases.iter().map(|case| bench.take(case, &runner)).collect()
            }
        };
        SuiteResults::new(
            cases,
            requirements,
            self.options,
            started_at,
            started.elapsed(),
            interrupts.stop_requested(),
        )
    }
}

fn plan_case(path: &Path, bench: &Layers, options: Options) -> Result<(Loaded, Plan), SessionError> {
    let mut loaded = bench.with_scenario(path)?.merge(options.plant)?;
    if options.plant == PlantKind::Hardware {
        bench::return_to_start(&mut loaded, options);
    }
    let plan = Plan::new(loaded.clone(), options)?;
    plan.judge()?;
    Ok((loaded, plan))
}
