//! The `/signals` topic: one flat object of numbers per cycle, which any MCAP viewer can plot.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Map, Value, json};

use crate::signals::{Row, SignalName, SignalTable};

pub fn schema(signals: &SignalTable) -> Value {
    let mut properties = Map::new();
    properties
        .insert("clock_s".into(), json!({"type": "number", "description": "The loop's monotonic clock"}));
    for (signal, meaning) in signals.described() {
        properties.insert(signal.name().into(), json!({"type": "number", "description": meaning}));
    }
    json!({"type": "object", "properties": properties, "required": ["clock_s"]})
}

/// Encodes a row. Signals without a value are omitted, so that a plot shows a gap instead of a zero.
pub fn encode(clock_s: f64, signals: &SignalTable, row: &Row, out: &mut Vec<u8>) -> serde_json::Result<()> {
    out.extend_from_slice(b"{\"clock_s\":");
    write_number(clock_s, out)?;
    for signal in signals.iter() {
        if let Some(value) = row.get(signal) {
            // The names need no escaping, and this is the hottest loop of a twin's recording.
            out.extend_from_slice(b",\"");
            SignalName::from(signal).append_to(out);
            out.extend_from_slice(b"\":");
            write_number(value, out)?;
        }
    }
    out.push(b'}');
    Ok(())
}

/// Writes a finite number with the fewest digits that read back exactly.
pub fn write_number(value: f64, out: &mut Vec<u8>) -> serde_json::Result<()> {
    let whole = value as i32;
    if f64::from(whole).to_bits() == value.to_bits() {
        serde_json::to_writer(out, &whole)
    } else {
        serde_json::to_writer(out, &value)
    }
}

/// Decodes a message into the loop's clock and the row.
pub fn decode(signals: &SignalTable, message: &[u8]) -> serde_json::Result<(f64, Row)> {
    serde_json::Deserializer::from_slice(message).deserialize_map(RowVisitor(signals))
}

struct RowVisitor<'a>(&'a SignalTable);

impl<'de> Visitor<'de> for RowVisitor<'_> {
    type Value = (f64, Row);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object of numbers")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let (mut clock_s, mut row) = (0.0, Row::default());
        // Keys come in the table's order, so the search continues from the previous match.
        let mut later = self.0.iter();
        while let Some(key) = map.next_key::<&str>()? {
            if key == "clock_s" {
                clock_s = map.next_value()?;
                continue;
            }
            let next = later.find(|signal| signal.name() == key);
            match next.or_else(|| self.0.iter().find(|signal| signal.name() == key)) {
                Some(signal) => row[signal] = map.next_value()?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok((clock_s, row))
    }
}
