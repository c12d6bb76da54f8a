//! What every calibration begins and ends with.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::Common;
use super::dialogue::Dialogue;
use crate::cli::{Exit, Failure, devices, output, verdict};
use crate::plants::hardware::{BenchState, DevicePlan};
use crate::settings;
use crate::settings::{Bench, Loaded, Problem};
use crate::signals::{Device, PlantKind};
use crate::workflows::calibrate::{BenchFile, CalibrationError, Change, Finding};

pub struct Session<'a> {
    common: &'a Common,
    /// With the tether length that the spool was left at.
    pub loaded: Loaded,
    pub bench_path: PathBuf,
    pub plan: DevicePlan,
    pub dialogue: Dialogue,
    /// `None` in a dry run.
    file: Option<BenchFile>,
}

impl<'a> Session<'a> {
    pub fn begin(common: &'a Common, sensors: &[Device]) -> Result<Self, Failure> {
        let mut loaded = common.settings.load(None, PlantKind::Hardware)?;
        let missing =
            || Failure::bad_input("a calibration belongs to a bench file; name that with --bench FILE");
        let bench_path = loaded.bench_path.clone().ok_or_else(missing)?;
        BenchState::load(&bench_path).map_err(Failure::bad_input)?.apply(&mut loaded.settings.bench);
        let plan = DevicePlan::new(&loaded.settings.bench, Some(&bench_path))
            .map_err(|problem| loaded.locate(problem))?;
        if let Some(sensor) = sensors.iter().find(|sensor| !plan.equipment().has(**sensor)) {
            let what = format!("this needs the {sensor}, and the bench has none");
            let problem = Problem::new(format!("{sensor}.protocol"), what, "describe it in the bench file");
            return Err(loaded.locate(problem).into());
        }
        let file = (!common.dry_run).then(|| BenchFile::writable(&bench_path)).transpose();
        let file = file.map_err(Failure::bad_input)?;
        Ok(Self { common, loaded, bench_path, plan, dialogue: Dialogue::new(common.yes)?, file })
    }

    pub fn bench(&self) -> &Bench {
        &self.loaded.settings.bench
    }

    pub fn failure(&self, error: CalibrationError) -> Failure {
        match error {
            CalibrationError::Implausible(why) => implausible(why),
            CalibrationError::Silent(why) => Failure::fault(why),
            CalibrationError::Open(error) => devices::failure(&self.loaded, error),
            CalibrationError::Run(error) => error.into(),
            CalibrationError::Unfinished(run) => Failure {
                exit: run.summary.outcome.into(),
                message: format!(
                    "the calibration did not finish, so nothing was changed\n{}",
                    verdict::describe(&run)
                ),
            },
        }
    }

    /// Saves and shows a finding. `forget` drops what it supersedes from the state file.
    pub fn end(&self, finding: &Finding, forget: impl FnOnce(&mut BenchState)) -> Result<(), Failure> {
        self.check(&finding.changes)?;
        let file = self.file.as_ref().filter(|_| !finding.changes.is_empty());
        let saved = file.map(|file| {
            file.save(&finding.changes)?;
            BenchState::update(&self.bench_path, forget).map_err(|error| error.to_string())
        });
        // Even if it could not be saved, the result is worth having.
        self.show(finding, matches!(saved, Some(Ok(()))));
        saved.transpose().map(drop).map_err(Failure::bad_input)
    }

    /// The bench must still load with its new values.
    fn check(&self, changes: &[Change]) -> Result<(), Failure> {
        let mut sources = self.common.settings.sources(None);
        sources.overrides.extend(changes.iter().map(|change| format!("{}={}", change.key, change.new)));
        let loaded = settings::load(&sources, PlantKind::Hardware).map_err(|error| error.problem);
        let plan = loaded.and_then(|loaded| DevicePlan::new(&loaded.settings.bench, Some(&self.bench_path)));
        plan.map(drop).map_err(|problem| implausible(format!("the result does not fit the bench: {problem}")))
    }

    fn show(&self, finding: &Finding, is_saved: bool) {
        if self.common.json {
            let mut report = json!(finding);
            report["saved"] = is_saved.into();
            return output::json(&report);
        }
        finding.notes.iter().for_each(output::result);
        let width = finding.changes.iter().map(|change| change.key.len()).max().unwrap_or(0);
        for Change { key, old, new } in &finding.changes {
            let spelt = |value: &Value| value.to_string().replace("null", "not set").replace(',', ", ");
            output::result(format_args!("  {key:width$}  {} -> {}", spelt(old), spelt(new)));
        }
        output::result(match (is_saved, finding.changes.is_empty()) {
            (true, _) => format!("Saved in {}.", self.bench_path.display()),
            (false, true) => "There is nothing to change.".to_owned(),
            (false, false) => "Not saved.".to_owned(),
        });
    }
}

fn implausible(why: String) -> Failure {
    Failure { exit: Exit::Failed, message: format!("{why}. Nothing was changed") }
}
