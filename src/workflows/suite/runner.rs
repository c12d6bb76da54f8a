//! Runs a suite's cases, and reports on each.

use std::path::Path;
use std::time::Instant;

use super::discovery::ScenarioFile;
use super::{CaseOutcome, CaseResult};
use crate::session::runtime::Interrupts;
use crate::session::{self, Environment, Folder, Plan, Run, RunOptions, Session, SessionError};
use crate::settings::Loaded;
use crate::signals::PlantKind;

/// One scenario of a suite.
pub struct Case {
    pub scenario: ScenarioFile,
    /// The name of its run's folder, within the suite's folder.
    pub folder: String,
    /// The settings as written, and their plan. `None` if the scenario is not for this plant.
    pub ready: Option<(Loaded, Plan)>,
}

/// Receives a suite's progress, from any thread.
pub trait SuiteProgress: Sync {
    fn started(&self, name: &str);
    fn finished(&self, result: &CaseResult);
}

/// Runs a suite's cases, and reports their progress.
pub struct CaseRunner<'a> {
    pub dir: &'a Path,
    pub plant: PlantKind,
    pub interrupts: &'a Interrupts,
    pub progress: &'a dyn SuiteProgress,
}

impl CaseRunner<'_> {
    pub fn take(&self, case: &Case, play: impl FnOnce(&Loaded, &Plan) -> CaseResult) -> CaseResult {
        let Some((loaded, plan)) = &case.ready else {
            return self.without_a_run(
                case,
                CaseOutcome::Skipped,
                "its `plants` do not list this one".to_owned(),
            );
        };
        if self.interrupts.stop_requested() {
            return self.without_a_run(case, CaseOutcome::Skipped, "the suite was interrupted".to_owned());
        }
        self.progress.started(&case.scenario.title);
        let started = Instant::now();
        let result = play(loaded, plan).lasting(started.elapsed());
        self.progress.finished(&result);
        result
    }

    pub fn play(&self, case: &Case, plan: &Plan, session: &mut Option<Session>) -> CaseResult {
        match self.record(plan, session, &case.folder) {
            Ok(run) => CaseResult::of(&case.scenario, &case.folder, run),
            Err(error) => self.without_a_run(case, CaseOutcome::Fault, error.to_string()),
        }
    }

    /// Runs a plan into a folder within the suite's.
    pub fn record(
        &self,
        plan: &Plan,
        session: &mut Option<Session>,
        folder: &str,
    ) -> Result<Run, SessionError> {
        let options = RunOptions::recorded_in(Folder::Exactly(self.dir.join(folder)));
        session::run(plan, session, &Environment::new(self.interrupts), options)
    }

    pub fn without_a_run(&self, case: &Case, status: CaseOutcome, why: String) -> CaseResult {
        CaseResult::new(&case.scenario, self.plant, status, Some(why))
    }
}
