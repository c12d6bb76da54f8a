//! `/signals`: one flat object of numbers a cycle, which any MCAP viewer can plot.

use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value, json};

use crate::signals::{Row, Signal};

pub fn schema() -> Value {
    let mut properties = Map::new();
    properties
        .insert("clock_s".into(), json!({"type": "number", "description": "The loop's monotonic clock"}));
    for signal in Signal::ALL {
        properties.insert(signal.name().into(), json!({"type": "number", "description": signal.meaning()}));
    }
    json!({"type": "object", "properties": properties, "required": ["clock_s"]})
}

/// Leaves out the signals that have no value, so that a plot shows a gap and not a zero.
pub fn encode(clock_s: f64, row: &Row, out: &mut Vec<u8>) -> serde_json::Result<()> {
    out.extend_from_slice(b"{\"clock_s\":");
    write_number(clock_s, out)?;
    for &signal in Signal::ALL {
        if let Some(value) = row.get(signal) {
            // The names need no escaping, and this is the hottest loop of a twin's recording.
            out.extend_from_slice(b",\"");
            out.extend_from_slice(signal.name().as_bytes());
            out.extend_from_slice(b"\":");
            write_number(value, out)?;
        }
    }
    out.push(b'}');
    Ok(())
}

/// The fewest digits that read back as the same finite number.
pub fn write_number(value: f64, out: &mut Vec<u8>) -> serde_json::Result<()> {
    let whole = value as i32;
    if f64::from(whole).to_bits() == value.to_bits() {
        serde_json::to_writer(out, &whole)
    } else {
        serde_json::to_writer(out, &value)
    }
}

#[derive(Default)]
pub struct RowMessage {
    pub clock_s: f64,
    pub row: Row,
}

impl<'de> Deserialize<'de> for RowMessage {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for RowMessage {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of numbers")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<&str>()? {
            match Signal::from_name(key) {
                Some(signal) => self.row[signal] = map.next_value()?,
                None if key == "clock_s" => self.clock_s = map.next_value()?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(self)
    }
}
