//! A recording's topics, and the messages of the infrequent ones.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::{EnumIter, EnumString, IntoStaticStr};

use super::{cycle_message, row_message};
use crate::signals::{Event, Request, ShadowSample, SignalTable};

/// The names of the metadata records.
pub const HEADER: &str = "tiptilt";
pub const SUMMARY: &str = "tiptilt.summary";
/// The metadata record that ends every part except the last.
pub const CONTINUED: &str = "tiptilt.continued";

#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumIter, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Topic {
    Signals,
    Cycle,
    Requests,
    Injections,
    Events,
    Notes,
    Dropped,
    /// Repeats the shadow twin's signals under shorter names.
    Shadow,
}

impl Topic {
    pub fn schema(self, signals: &SignalTable) -> Value {
        let fields = match self {
            Self::Signals => return row_message::schema(signals),
            Self::Shadow => {
                let keys =
                    ["clock_s"].into_iter().chain(ShadowSample::default().values().map(|(key, _)| key));
                let properties: Value = keys.map(|key| (key, json!({"type": "number"}))).collect();
                return json!({"type": "object", "properties": properties});
            }
            Self::Cycle => cycle_message::field_schemas(),
            Self::Requests => json!({"request": {"type": ["string", "object"]}}),
            Self::Injections => json!({"injection": {"type": "object", "required": ["kind"]}}),
            Self::Events => json!({"detail": {"type": "object", "required": ["event"]}}),
            Self::Notes => json!({"text": {"type": "string"}}),
            Self::Dropped => json!({"count": {"type": "integer", "minimum": 1}}),
        };
        // Viewers refuse a schema whose direct properties have mixed types, but they ignore `allOf`.
        json!({
            "type": "object",
            "properties": {"index": {"type": "integer"}, "clock_s": {"type": "number"}},
            "required": ["clock_s"],
            "allOf": [{"properties": fields}],
        })
    }
}

/// A `/shadow` message. Without a load cell, its tension values are zero.
pub fn shadow(clock_s: f64, sample: &ShadowSample) -> Value {
    let values = sample.values().map(|(key, value)| (key, value.unwrap_or(0.0)));
    [("clock_s", clock_s)].into_iter().chain(values).collect()
}

/// Which cycle a message belongs to.
#[derive(Deserialize)]
pub struct Stamp {
    #[serde(default)]
    pub index: u64,
    pub clock_s: f64,
}

/// Parses one field of a message.
pub fn field<T: DeserializeOwned>(message: &[u8], key: &str) -> serde_json::Result<T> {
    let mut fields: serde_json::Map<String, Value> = serde_json::from_slice(message)?;
    serde_json::from_value(fields.remove(key).unwrap_or_default())
}

/// Parses an event. JSON has no NaN, so a fault's value that was not finite is stored as null.
pub fn event(message: &[u8]) -> serde_json::Result<Event> {
    let mut detail: Value = field(message, "detail")?;
    let not_finite = detail.get_mut("value").filter(|value| value.is_null()).map(|value| *value = json!(0));
    let mut event = serde_json::from_value(detail)?;
    if let (Event::FaultRaised { value, .. }, Some(())) = (&mut event, not_finite) {
        *value = f64::NAN;
    }
    Ok(event)
}

/// A request in its stored form. It is parsed only on demand, as for a replay.
#[derive(Debug, Clone, PartialEq)]
pub struct RawRequest {
    pub index: u64,
    pub clock_s: f64,
    pub(super) message: Vec<u8>,
}

impl RawRequest {
    pub fn parse(&self) -> serde_json::Result<Request> {
        field(&self.message, "request")
    }
}

/// An operator's note.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub clock_s: f64,
    pub text: String,
}
