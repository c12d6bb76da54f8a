//! JSON Schemas for editors, which see one layer at a time.

use serde_json::Value;

use super::json_schema;
use super::load::SCENARIO_KEYS;
use crate::settings::Settings;

pub fn scenario_schema() -> Value {
    layer_schema("tiptilt scenario", "What to do and what must come of it, with any changes to the bench.")
}

pub fn bench_schema() -> Value {
    let mut schema = layer_schema("tiptilt bench", "What differs from the built-in bench.");
    if let Some(sections) = schema["properties"].as_object_mut() {
        sections.retain(|name, _| !SCENARIO_KEYS.contains(&name.as_str()));
    }
    schema
}

fn layer_schema(title: &str, description: &str) -> Value {
    let mut schema = json_schema::<Settings>();
    adapt(&mut schema, false, true);
    schema["title"] = title.into();
    schema["description"] = description.into();
    schema
}

/// Adapts a schema to a single layer. Unknown keys are refused, as in the loader. Keys stay required only
/// where `is_whole`, which is inside list items, since lists are not merged. `has_all_keys` is false for a
/// variant whose parent lists further keys.
fn adapt(schema: &mut Value, is_whole: bool, has_all_keys: bool) {
    const BRANCHES: [&str; 3] = ["oneOf", "anyOf", "allOf"];
    let Some(schema) = schema.as_object_mut() else { return };
    let has_keys = schema.contains_key("properties");
    if !is_whole {
        schema.shift_remove("required");
    }
    if has_keys && has_all_keys && !BRANCHES.iter().any(|keyword| schema.contains_key(*keyword)) {
        schema.entry("additionalProperties").or_insert(false.into());
    }
    for (keyword, inner) in schema {
        match (keyword.as_str(), inner) {
            ("properties", Value::Object(keys)) => {
                keys.values_mut().for_each(|key| adapt(key, is_whole, true))
            }
            ("items", item) => adapt(item, true, true),
            (keyword, Value::Array(branches)) if BRANCHES.contains(&keyword) => {
                let has_all_keys = has_all_keys && !has_keys && keyword != "allOf";
                branches.iter_mut().for_each(|branch| adapt(branch, is_whole, has_all_keys));
            }
            _ => {}
        }
    }
}
