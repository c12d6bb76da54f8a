//! The settings in which two runs differ.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use crate::recording::Header;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Changed {
    /// As `--set` takes it.
    pub key: String,
    /// Null where the run does not set it.
    pub a: Value,
    pub b: Value,
}

pub fn changed(a: &Header, b: &Header) -> Vec<Changed> {
    let mut values = BTreeMap::<String, [Value; 2]>::new();
    for (side, header) in [a, b].into_iter().enumerate() {
        visit_leaves(String::new(), json!(header.settings), &mut |key, value| {
            values.entry(key).or_default()[side] = value
        });
    }
    values.into_iter().filter(|(_, [a, b])| a != b).map(|(key, [a, b])| Changed { key, a, b }).collect()
}

/// A list of numbers is one leaf.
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
