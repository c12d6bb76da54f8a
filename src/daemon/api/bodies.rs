//! The bodies of requests, and the answers that are not a status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::MAX_NOTE_CHARACTERS;
use crate::session::Tuning;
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
    /// The same for these loops alone.
    #[serde(default)]
    pub redesign: Vec<LoopName>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LoopName {
    Lqr,
    PositionPid,
    TensionPid,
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
    #[schemars(length(max = MAX_NOTE_CHARACTERS))]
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

/// Which injected failures to end. A key that is left out matches any.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FailureFilter {
    pub kind: Option<InjectionKind>,
    pub device: Option<Device>,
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

/// Something that happened, in the loop or on request.
#[derive(Clone, Serialize, JsonSchema)]
pub struct LoggedEvent {
    /// Counts the daemon's events from 1.
    pub number: u64,
    /// UTC, as in RFC 3339.
    pub at: String,
    pub event: String,
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct LoggedEvents {
    /// Oldest first.
    pub events: Vec<LoggedEvent>,
}

/// As a run's summary has it. These texts sort by time.
pub fn timestamp(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}
