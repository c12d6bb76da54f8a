//! The result of one scenario of a suite.

use std::fmt;
use std::time::Duration;

use serde::Serialize;

use super::discovery::ScenarioFile;
use crate::session::Run;
use crate::session::verdict::Summary;
use crate::signals::{Outcome, PlantKind};

/// How one scenario of a suite ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CaseOutcome {
    Pass,
    Fail,
    Fault,
    Aborted,
    Skipped,
}

/// The result of one scenario of a suite.
#[derive(Debug, Serialize)]
pub struct CaseResult {
    pub name: String,
    /// The scenario's name, with its file if another scenario has the same name.
    pub title: String,
    pub file: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
    /// The IDs of the requirements that its checks name.
    pub requirements: Vec<String>,
    pub plant: PlantKind,
    #[serde(rename = "outcome")]
    pub status: CaseOutcome,
    pub message: Option<String>,
    pub wall_s: f64,
    /// The run's folder, within the suite's. Null without a run.
    pub folder: Option<String>,
    pub summary: Option<Summary>,
}

impl CaseResult {
    pub(super) fn new(
        scenario: &ScenarioFile,
        plant: PlantKind,
        status: CaseOutcome,
        message: Option<String>,
    ) -> Self {
        Self {
            name: scenario.name.clone(),
            title: scenario.title.clone(),
            requirements: scenario.requirements(),
            file: scenario.path.display().to_string(),
            description: scenario.description.clone(),
            tags: scenario.tags.clone(),
            plant,
            status,
            message,
            wall_s: 0.0,
            folder: None,
            summary: None,
        }
    }

    pub(super) fn of(scenario: &ScenarioFile, folder: &str, Run { summary, saved, .. }: Run) -> Self {
        let status = match summary.outcome {
            Outcome::Pass => CaseOutcome::Pass,
            Outcome::Fail => CaseOutcome::Fail,
            Outcome::Fault => CaseOutcome::Fault,
            Outcome::Aborted => CaseOutcome::Aborted,
        };
        let bare = Self::new(scenario, summary.plant, status, summary.message.clone());
        let result = Self { folder: Some(folder.to_owned()), summary: Some(summary), ..bare };
        match saved {
            Ok(()) => result,
            Err(error) => result.then_fault(&error.to_string()),
        }
    }

    /// Turns the result into a fault, for an error that occurred after the run's own verdict.
    pub(super) fn then_fault(self, what: &str) -> Self {
        let before = self.message.as_deref().unwrap_or("the run passed");
        Self { status: CaseOutcome::Fault, message: Some(format!("{before}; then {what}")), ..self }
    }

    pub(super) fn lasting(self, wall: Duration) -> Self {
        Self { wall_s: to_the_millisecond(wall), ..self }
    }
}

/// Formats the verdict as one line, which always names the plant.
impl fmt::Display for CaseResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:7} {} on the {}", self.status.to_string().to_uppercase(), self.title, self.plant)?;
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}

pub(super) fn to_the_millisecond(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1e3
}
