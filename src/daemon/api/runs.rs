//! Past runs, and what can be asked of them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::session::verdict::Summary;
use crate::signals::Outcome;

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct StoredRun {
    pub name: String,
    /// Null while the run is in progress, or if it was cut.
    pub summary: Option<Summary>,
    pub files: Vec<String>,
    /// UTC, as in RFC 3339. Without a readable summary or header, it is when the recording was last written.
    #[serde(default)]
    pub started_at: String,
    /// It has no summary, and this or another process has just written to it.
    #[serde(default)]
    pub in_progress: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StoredRuns {
    /// Newest first.
    pub runs: Vec<StoredRun>,
}

#[derive(Deserialize, JsonSchema)]
pub struct RunChoice {
    pub run: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct RunPair {
    /// The reference.
    pub a: String,
    /// The default is the twin, given A's settings, start and requests.
    #[serde(default)]
    pub b: Option<String>,
}

/// The verdict of a comparison.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Compared {
    /// `pass` or `fail`.
    pub outcome: Outcome,
    /// Why it failed.
    pub failures: Vec<String>,
    /// The name of the report, which is now among A's files.
    #[serde(default)]
    pub report: String,
}
