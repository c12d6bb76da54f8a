//! A cycle's signals, as the status and the WebSocket give them.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};
use serde_json::{Map, json};

use crate::signals::{Row, ShadowSample, Signal, SignalName, SignalTable};

/// One cycle's signals by name, except for the state and the mode.
pub struct Signals(pub SignalTable, pub Row);

pub fn is_numeric(signal: &Signal) -> bool {
    !matches!(*signal, Signal::State | Signal::Mode)
}

impl Serialize for Signals {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(table, row) = self;
        serializer.collect_map(
            table.iter().filter(is_numeric).map(|signal| (SignalName::from(signal), row.get(signal))),
        )
    }
}

impl JsonSchema for Signals {
    fn schema_name() -> Cow<'static, str> {
        "Signals".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let describe = |meaning| json!({"type": ["number", "null"], "description": meaning});
        let built_in = SignalTable::default();
        let numeric = built_in.described().filter(|(signal, _)| is_numeric(signal));
        let properties: Map<_, _> =
            numeric.map(|(signal, meaning)| (signal.to_string(), describe(meaning))).collect();
        json_schema!({"type": "object", "properties": properties, "additionalProperties": describe("A signal that the run adds")})
    }
}

/// The shadow twin's floater position, and the recent RMS residuals between it and the bench.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Ghost")]
pub struct ShadowStatus {
    pub x_m: f64,
    pub y_m: f64,
    pub residual_m: f64,
    pub residual_n: f64,
    pub warning: Option<String>,
}

impl From<ShadowSample> for ShadowStatus {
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
