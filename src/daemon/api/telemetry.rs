//! The WebSocket's frames.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use serde_json::{Map, json};

use super::Status;
use crate::session::ShadowSample;
use crate::signals::{Mode, Row, Signal, State};

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Frame<'a> {
    Status { status: &'a Status },
    Sample { clock_s: f64, state: State, mode: Mode, signals: &'a Signals, shadow: Option<Ghost> },
    Event { clock_s: f64, event: &'a str, text: &'a str },
}

/// One cycle's signals by name, but for the state and the mode.
pub struct Signals(pub Row);

fn numeric_signals() -> impl Iterator<Item = Signal> {
    Signal::ALL.iter().copied().filter(|signal| !matches!(signal, Signal::State | Signal::Mode))
}

impl Serialize for Signals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(numeric_signals().map(|signal| (signal.name(), self.0.get(signal))))
    }
}

impl JsonSchema for Signals {
    fn schema_name() -> Cow<'static, str> {
        "Signals".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let describe = |signal: Signal| json!({"type": ["number", "null"], "description": signal.meaning()});
        let properties: Map<_, _> =
            numeric_signals().map(|signal| (signal.name().to_owned(), describe(signal))).collect();
        json_schema!({"type": "object", "properties": properties})
    }
}

/// The shadow twin's floater, and how far the bench has been from it lately.
#[derive(Serialize, JsonSchema)]
pub struct Ghost {
    pub x_m: f64,
    pub y_m: f64,
    pub residual_m: f64,
    pub residual_n: f64,
    pub warning: Option<String>,
}

impl From<ShadowSample> for Ghost {
    fn from(sample: ShadowSample) -> Self {
        Self {
            x_m: sample.x_m,
            y_m: sample.y_m,
            residual_m: sample.position_rms_m,
            residual_n: sample.tension_rms_n,
            warning: sample.warning.then(|| sample.to_string()),
        }
    }
}
