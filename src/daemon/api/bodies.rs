//! Request bodies, and the response bodies other than the status.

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
    /// The loops whose gains to design again, unless this request gives them.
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
    /// The name of a built-in scenario, or the name to give the scenario in `toml`.
    #[schemars(length(max = 200))]
    pub name: String,
    /// The text of a scenario file.
    #[serde(default)]
    pub toml: Option<String>,
    /// Overrides such as `duration_s=5`. They may change only those bench settings that a scenario may
    /// change.
    #[serde(default)]
    #[schemars(length(max = 100))]
    pub set: Vec<String>,
    /// The seed for a simulated bench's noise. The default is the daemon's seed.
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
    /// How long the failure lasts. By default it lasts until it is ended or the plant is restarted.
    #[serde(default)]
    #[schemars(range(min = 0.001))]
    pub duration_s: Option<f64>,
    /// The size of the failure. Its unit depends on the kind, and is listed in the capabilities.
    #[serde(default)]
    #[schemars(range(min = -1e6, max = 1e6))]
    pub amount: Option<f64>,
}

/// Which injected failures to end. An omitted key matches any value.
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

/// An event from the control loop or from a request.
#[derive(Clone, Serialize, JsonSchema)]
pub struct LoggedEvent {
    /// The event's sequence number, counting from 1 since the daemon started.
    pub number: u64,
    /// When the event happened, in UTC and RFC 3339 format.
    pub at: String,
    pub event: String,
    pub text: String,
}

#[derive(Serialize, JsonSchema)]
pub struct LoggedEvents {
    /// The latest events, oldest first.
    pub events: Vec<LoggedEvent>,
}

/// Formats a time as a run's summary does. These strings sort chronologically.
pub fn timestamp(time: jiff::Timestamp) -> String {
    format!("{time:.3}")
}
