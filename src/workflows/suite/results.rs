//! How a suite went: the content of `suite.json`.

use std::fmt;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::discovery::Entry;
use super::{junit, page};
use crate::recording::RecordingError;
use crate::session::report::{write_file, write_json};
use crate::session::verdict::Summary;
use crate::session::{Options, Run};
use crate::signals::{Outcome, PlantKind};

pub const INDEX_FILE: &str = "index.html";
const JSON_FILE: &str = "suite.json";
const JUNIT_FILE: &str = "junit.xml";
pub const FILES: [&str; 3] = [INDEX_FILE, JSON_FILE, JUNIT_FILE];

#[derive(Debug, Serialize)]
pub struct Results {
    /// The gravest of the cases'.
    pub outcome: Outcome,
    pub plant: PlantKind,
    pub seed: u64,
    pub version: &'static str,
    pub started_at: String,
    pub wall_s: f64,
    pub counts: Counts,
    pub cases: Vec<CaseResult>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Pass,
    Fail,
    Fault,
    Aborted,
    Skipped,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct Counts {
    pub pass: usize,
    pub fail: usize,
    pub fault: usize,
    pub aborted: usize,
    pub skipped: usize,
}

#[derive(Debug, Serialize)]
pub struct CaseResult {
    pub name: String,
    pub file: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
    pub plant: PlantKind,
    #[serde(rename = "outcome")]
    pub status: Status,
    pub message: Option<String>,
    pub wall_s: f64,
    /// The run's folder, within the suite's. Null without a run.
    pub folder: Option<String>,
    pub summary: Option<Summary>,
}

impl CaseResult {
    pub(super) fn new(entry: &Entry, plant: PlantKind, status: Status, message: Option<String>) -> Self {
        Self {
            name: entry.name.clone(),
            file: entry.path.display().to_string(),
            description: entry.description.clone(),
            tags: entry.tags.clone(),
            plant,
            status,
            message,
            wall_s: 0.0,
            folder: None,
            summary: None,
        }
    }

    pub(super) fn of(entry: &Entry, folder: &str, Run { summary, saved, .. }: Run) -> Self {
        let status = match summary.outcome {
            Outcome::Pass => Status::Pass,
            Outcome::Fail => Status::Fail,
            Outcome::Fault => Status::Fault,
            Outcome::Aborted => Status::Aborted,
        };
        let bare = Self::new(entry, summary.plant, status, summary.message.clone());
        let result = Self { folder: Some(folder.to_owned()), summary: Some(summary), ..bare };
        match saved {
            Ok(()) => result,
            Err(error) => result.then_fault(&error.to_string()),
        }
    }

    /// For trouble that came after the run's own verdict.
    pub(super) fn then_fault(self, what: &str) -> Self {
        let before = self.message.as_deref().unwrap_or("the run passed");
        Self { status: Status::Fault, message: Some(format!("{before}; then {what}")), ..self }
    }

    pub(super) fn lasting(self, wall: Duration) -> Self {
        Self { wall_s: to_the_millisecond(wall), ..self }
    }
}

/// The verdict in one line, which always names the plant.
impl fmt::Display for CaseResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:7} {} on the {}", self.status.to_string().to_uppercase(), self.name, self.plant)?;
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}

impl Results {
    pub(super) fn new(
        cases: Vec<CaseResult>,
        options: Options,
        started_at: Timestamp,
        wall: Duration,
        interrupted: bool,
    ) -> Self {
        use Status::*;
        let [pass, fail, fault, aborted, skipped] = [Pass, Fail, Fault, Aborted, Skipped]
            .map(|status| cases.iter().filter(|case| case.status == status).count());
        let outcome = match () {
            () if fault > 0 => Outcome::Fault,
            () if interrupted || aborted > 0 => Outcome::Aborted,
            () if fail > 0 => Outcome::Fail,
            () => Outcome::Pass,
        };
        Self {
            outcome,
            plant: options.plant,
            seed: options.seed,
            version: env!("CARGO_PKG_VERSION"),
            started_at: format!("{started_at:.3}"),
            wall_s: to_the_millisecond(wall),
            counts: Counts { pass, fail, fault, aborted, skipped },
            cases,
        }
    }

    /// Each file is tried whatever became of the others.
    pub fn save(&self, dir: &Path) -> Result<(), RecordingError> {
        write_json(&dir.join(JSON_FILE), self)
            .and(write_file(&dir.join(JUNIT_FILE), &self.junit(dir)))
            .and(write_file(&dir.join(INDEX_FILE), &page::index(self)))
    }

    pub fn junit(&self, dir: &Path) -> String {
        junit::render(self, dir)
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.pass)?;
        [(self.fail, "failed"), (self.fault, "faulted"), (self.aborted, "aborted"), (self.skipped, "skipped")]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}

fn to_the_millisecond(duration: Duration) -> f64 {
    duration.as_millis() as f64 / 1e3
}
