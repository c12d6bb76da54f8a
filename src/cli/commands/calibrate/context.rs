//! The setup and the saving of results that all calibrations share.

use std::fmt::Display;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::dialogue::Dialogue;
use crate::cli::options::SettingsOptions;
use crate::cli::{Exit, Failure, output, verdict};
use crate::plants::hardware::{BenchState, DevicePlan, StateFile};
use crate::settings;
use crate::settings::{Bench, Loaded, Problem};
use crate::signals::{Device, PlantKind};
use crate::workflows::calibrate::{BenchFile, Calibration, CalibrationError, Change};

#[derive(clap::Args)]
pub struct CommonOptions {
    #[command(flatten)]
    settings: SettingsOptions,
    /// Never wait for Enter: start moving at once, and take each reading once it has changed and settled
    #[arg(long, short)]
    yes: bool,
    /// Measure without saving the result. The table still moves if the calibration needs it to
    #[arg(long)]
    dry_run: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// The bench, its file and the operator's options during one calibration.
pub struct CalibrationContext<'a> {
    common: &'a CommonOptions,
    /// The settings, with the tether length taken from the state file.
    pub loaded: Loaded,
    pub bench_path: PathBuf,
    pub state_file: StateFile,
    pub plan: DevicePlan,
    pub dialogue: Dialogue,
    /// The file in which to save the result, or `None` in a dry run.
    file: Option<BenchFile>,
}

impl<'a> CalibrationContext<'a> {
    pub fn begin(common: &'a CommonOptions, sensors: &[Device]) -> Result<Self, Failure> {
        let mut loaded = common.settings.load(None, PlantKind::Hardware)?;
        let missing =
            || Failure::bad_input("a calibration belongs to a bench file; name that with --bench FILE");
        let bench_path = loaded.bench_path.clone().ok_or_else(missing)?;
        let state_file = StateFile::of(&loaded.settings.bench, Some(&bench_path));
        state_file.load().map_err(Failure::bad_input)?.apply(&mut loaded.settings.bench);
        let plan = DevicePlan::new(&loaded.settings.bench, Some(&bench_path))
            .map_err(|problem| loaded.locate(problem))?;
        if let Some(sensor) = sensors.iter().find(|sensor| !plan.equipment().has(**sensor)) {
            let what = format!("this needs the {sensor}, and the bench has none");
            let problem = Problem::new(format!("{sensor}.protocol"), what, "describe it in the bench file");
            return Err(loaded.locate(problem).into());
        }
        let file = (!common.dry_run).then(|| BenchFile::writable(&bench_path)).transpose();
        let file = file.map_err(Failure::bad_input)?;
        Ok(Self { common, loaded, bench_path, state_file, plan, dialogue: Dialogue::new(common.yes)?, file })
    }

    pub fn bench(&self) -> &Bench {
        &self.loaded.settings.bench
    }

    pub fn failure(&self, error: CalibrationError) -> Failure {
        match error {
            CalibrationError::Implausible(why) => implausible(why),
            CalibrationError::Silent(device, why) => {
                Failure::fault(format_args!("nothing usable comes from {device}: {why}"))
            }
            CalibrationError::FloaterUnseen(why) => {
                Failure::fault(format_args!("the camera does not see the floater: {why}"))
            }

            CalibrationError::Session(error) => error.into(),
            CalibrationError::Unfinished(run) => Failure {
                exit: run.summary.outcome.into(),
                message: format!(
                    "the calibration did not finish, so nothing was changed\n{}",
                    verdict::describe(&run)
                ),
            },
        }
    }

    /// Saves and prints a calibration. `forget` removes the values that it supersedes from the state file.
    pub fn end(
        &self,
        calibration: &Calibration,
        forget: impl FnOnce(&mut BenchState),
    ) -> Result<(), Failure> {
        self.check(&calibration.changes)?;
        let file = self.file.as_ref().filter(|_| !calibration.changes.is_empty());
        let saved = file.map(|file| {
            file.save(&calibration.changes).map_err(Failure::bad_input)?;
            self.state_file.update(forget).map_err(Failure::bad_input)
        });
        // Print the result even if saving failed, so that the measurement is not lost.
        self.show(calibration, matches!(saved, Some(Ok(()))));
        saved.transpose().map(drop)
    }

    /// Checks that the bench still loads with its new values.
    fn check(&self, changes: &[Change]) -> Result<(), Failure> {
        let mut sources = self.common.settings.sources(None);
        sources.overrides.extend(changes.iter().map(|change| format!("{}={}", change.key, change.new)));
        let loaded = settings::load(&sources, PlantKind::Hardware).map_err(|error| error.problem);
        let plan = loaded.and_then(|loaded| DevicePlan::new(&loaded.settings.bench, Some(&self.bench_path)));
        plan.map(drop).map_err(|problem| implausible(format!("the result does not fit the bench: {problem}")))
    }

    fn show(&self, calibration: &Calibration, is_saved: bool) {
        if self.common.json {
            let mut report = json!(calibration);
            report["saved"] = is_saved.into();
            return output::json(&report);
        }
        calibration.notes.iter().for_each(output::result);
        let width = calibration.changes.iter().map(|change| change.key.len()).max().unwrap_or(0);
        for Change { key, old, new } in &calibration.changes {
            let spelt = |value: &Value| value.to_string().replace("null", "not set").replace(',', ", ");
            output::result(format_args!("  {key:width$}  {} -> {}", spelt(old), spelt(new)));
        }
        output::result(match (is_saved, calibration.changes.is_empty()) {
            (true, _) => format!("Saved in {}.", self.bench_path.display()),
            (false, true) => "There is nothing to change.".to_owned(),
            (false, false) => "Not saved.".to_owned(),
        });
    }
}

fn implausible(why: impl Display) -> Failure {
    Failure { exit: Exit::Failed, message: format!("{why}. Nothing was changed") }
}
