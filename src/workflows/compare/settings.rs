//! The settings in which two runs differ.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::recording::Header;

/// A setting whose value differs between A and B.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ChangedSetting {
    /// The key, as `--set` takes it.
    pub key: String,
    /// The value in A, or null if that run does not set it.
    pub a: Value,
    pub b: Value,
}

pub fn changed(a: &Header, b: &Header) -> Vec<ChangedSetting> {
    let mut values = BTreeMap::<String, [Value; 2]>::new();
    for (side, header) in [a, b].into_iter().enumerate() {
        visit_leaves(String::new(), json!(header.settings), &mut |key, value| {
            values.entry(key).or_default()[side] = value
        });
    }
    values
        .into_iter()
        .filter(|(_, [a, b])| a != b)
        .map(|(key, [a, b])| ChangedSetting { key, a, b })
        .collect()
}

/// Calls `visit` with each key and its value. A list of numbers is one leaf.
fn visit_leaves(key: String, value: Value, visit: &mut impl FnMut(String, Value)) {
    match value {
        Value::Object(table) => {
            for (name, value) in table {
                visit_leaves(if key.is_empty() { name } else { format!("{key}.{name}") }, value, visit);
            }
        }
        Value::Array(items) if items.iter().any(Value::is_object) => {
            items
                .into_iter()
                .enumerate()
                .for_each(|(index, item)| visit_leaves(format!("{key}[{index}]"), item, visit));
        }
        leaf => visit(key, leaf),
    }
}
