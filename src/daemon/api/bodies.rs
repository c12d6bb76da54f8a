//! The bodies of requests, and the answers that are not a status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::session::Tuning;
use crate::session::verdict::Summary;
use crate::settings::ChosenGains;
use crate::signals::{Device, InjectionKind, PlantKind};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Nothing {}

#[derive(Deserialize, JsonSchema)]
pub struct GainsChoice {
    #[serde(flatten)]
    pub gains: ChosenGains,
    /// Design the gains that are not given here, instead of keeping earlier choices.
    #[serde(default)]
    pub designed: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ScenarioChoice {
    /// A built-in scenario, or what to call `toml`.
    #[schemars(length(max = 200))]
    pub name: String,
    /// The text of a scenario file.
    #[serde(default)]
    pub toml: Option<String>,
    /// Overrides such as `duration_s=5`. They may change no more of the bench than a scenario may.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub set: Vec<String>,
    /// For the noise of a simulated bench. The default is the daemon's.
    #[serde(default)]
    pub seed: Option<u64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct NoteText {
    #[schemars(length(max = 2000))]
    pub text: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: InjectionKind,
    #[serde(default)]
    pub device: Option<Device>,
    /// The default is until the plant is started afresh.
    #[serde(default)]
    #[schemars(range(min = 0.001))]
    pub duration_s: Option<f64>,
    /// In the unit that the kind names.
    #[serde(default)]
    #[schemars(range(min = -1e6, max = 1e6))]
    pub amount: Option<f64>,
}

#[derive(Deserialize, JsonSchema)]
pub struct PlantChoice {
    pub plant: PlantKind,
}

#[derive(Deserialize, JsonSchema)]
pub struct Claim {
    /// Take control even from another client.
    #[serde(default)]
    pub force: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Preview {
    pub accepted: bool,
    /// Why these gains would be refused.
    pub refusal: Option<String>,
    #[serde(flatten)]
    pub tuning: Tuning,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct StoredRun {
    pub name: String,
    /// Null while the run is in progress, or if it was cut.
    pub summary: Option<Summary>,
    pub files: Vec<String>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct StoredRuns {
    /// Newest first.
    pub runs: Vec<StoredRun>,
}
