//! The API types for stored runs and their comparison.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::session::verdict::Summary;
use crate::signals::Outcome;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct StoredRun {
    pub name: String,
    /// The run's summary. Null while the run is in progress, or if its recording was truncated.
    pub summary: Option<Summary>,
    pub files: Vec<String>,
    /// When the run started, in UTC and RFC 3339 format. If neither the summary nor the header can be read,
    /// this is when the recording was last written.
    #[serde(default)]
    pub started_at: String,
    /// Whether the run is still being recorded: it has no summary, and some process has just written to it.
    #[serde(default)]
    pub in_progress: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StoredRuns {
    /// The stored runs, newest first.
    pub runs: Vec<StoredRun>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RunChoice {
    pub run: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct RunPair {
    /// The name of the reference run.
    pub a: String,
    /// The name of the run to compare with it. The default is the twin, run with A's settings, start and
    /// requests.
    #[serde(default)]
    pub b: Option<String>,
}

/// The verdict of a comparison.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Compared {
    /// `pass` or `fail`.
    pub outcome: Outcome,
    /// The reasons why the comparison failed.
    pub failures: Vec<String>,
    /// The report's file name, in A's folder.
    #[serde(default)]
    pub report: String,
}
