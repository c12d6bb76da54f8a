//! Turns validation errors into messages: what is wrong with a value, and what its schema expects.

use serde_json::{Value, json};

use super::key;
use crate::settings::{Problem, nearest, suggest};

pub fn unknown_key(schema: &Value, key: &str, name: &str) -> Problem {
    let known: Vec<_> = properties(schema).map(|(known, _)| known.as_str()).collect();
    let sections: Vec<_> = properties(schema)
        .filter(|(_, inner)| choices(inner).iter().any(|table| table["properties"].get(name).is_some()))
        .map(|(section, _)| format!("`{section}`"))
        .collect();
    let lacks_its_unit = nearest(name, known.iter().copied()).is_some_and(|near| near.starts_with(name));
    let remedy = match sections.is_empty() || lacks_its_unit {
        true => suggest(name, &known),
        false => format!("move it under {}", sections.join(" or ")),
    };
    Problem::new(key::child(key, name), "unknown key", remedy)
}

pub fn missing(schema: &Value, key: &str, name: &str) -> Problem {
    Problem::new(
        key::child(key, name),
        "missing",
        format!("add it, as {}", describe(&schema["properties"][name])),
    )
}

/// Picks, from the `problems` that `value` has with each alternative of `schema`, the one for the alternative
/// that was most likely meant.
pub fn of_closest_choice(schema: &Value, key: &str, value: &Value, problems: Vec<Problem>) -> Problem {
    let variants = || schema["anyOf"].as_array().into_iter().flatten();
    let words: Vec<_> = variants().filter_map(tag).map(|(_, word)| word).collect();
    if let Some((name, given)) =
        variants().filter_map(tag).find_map(|(name, _)| Some((name, value.get(name)?)))
        && !words.contains(&given)
    {
        return mismatch(&json!({"enum": words}), &key::child(key, name), given);
    }
    let fits =
        variants().zip(problems).filter_map(|(variant, problem)| Some((fit(variant, value)?, problem)));
    let closest = fits.min_by_key(|(fit, _)| std::cmp::Reverse(*fit));
    closest.map_or_else(|| mismatch(schema, key, value), |(_, problem)| problem)
}

/// The tag of an enum's variant: the key that distinguishes it from the others, and that key's value.
fn tag(variant: &Value) -> Option<(&String, &Value)> {
    properties(variant).find_map(|(name, schema)| match &schema["enum"].as_array()?[..] {
        [word] => Some((name, word)),
        _ => None,
    })
}

/// A score of how likely it is that `schema` was meant, or `None` if the value is of another type altogether.
fn fit(schema: &Value, value: &Value) -> Option<usize> {
    let own = |schema: &Value| match value {
        Value::Object(table) if has_type(schema, "object") => match tag(schema) {
            Some((name, word)) if table.get(name) == Some(word) => Some(usize::MAX),
            _ => Some(properties(schema).filter(|(name, _)| table.contains_key(*name)).count()),
        },
        Value::Number(_) if has_type(schema, "number") || has_type(schema, "integer") => Some(0),
        Value::String(_) if has_type(schema, "string") || schema.get("enum").is_some() => Some(0),
        Value::Array(_) if has_type(schema, "array") => Some(0),
        _ => None,
    };
    choices(schema).into_iter().filter_map(own).max()
}

pub fn mismatch(schema: &Value, key: &str, value: &Value) -> Problem {
    if let (Some(words), Some(typed)) = (schema["enum"].as_array(), value.as_str()) {
        let known: Vec<_> = words.iter().filter_map(Value::as_str).collect();
        return Problem::new(key, format!("unknown value {}", show(value)), suggest(typed, &known));
    }
    let is = |name| has_type(schema, name);
    let what = match value {
        Value::Number(number) if is("number") || is("integer") && !number.is_f64() => "is out of range",
        Value::String(_) if is("string") => "is too long",
        Value::Array(_) if is("array") => "has the wrong length",
        _ => "has the wrong type",
    };
    let hint = match value {
        Value::Object(_) if is("array") => format!(", each under its own `[[{key}]]`"),
        Value::String(text) if text.parse::<f64>().is_ok_and(f64::is_finite) => ", without quotes".to_owned(),
        _ => String::new(),
    };
    Problem::new(key, format!("{} {what}", show(value)), format!("use {}{hint}", describe(schema)))
}

fn describe(schema: &Value) -> String {
    let mut described: Vec<_> = choices(schema).into_iter().map(describe_choice).collect();
    described.dedup();
    described.join(", or ")
}

fn describe_choice(schema: &Value) -> String {
    let is = |name| has_type(schema, name);
    if let Some(words) = schema["enum"].as_array() {
        let words: Vec<_> = words.iter().filter(|word| !word.is_null()).map(Value::to_string).collect();
        format!("one of {}", words.join(", "))
    } else if is("number") || is("integer") {
        let noun = if is("integer") { "a whole number" } else { "a number" };
        match (schema["minimum"].as_f64(), schema["maximum"].as_f64()) {
            (Some(min), Some(max)) => format!("{noun} from {min} to {max}"),
            (Some(min), None) => format!("{noun} of at least {min}"),
            (None, Some(max)) => format!("{noun} of at most {max}"),
            (None, None) => noun.to_owned(),
        }
    } else if is("array") {
        match (schema["minItems"].as_u64().unwrap_or(0), schema["maxItems"].as_u64()) {
            (0, None) => "a list".to_owned(),
            (min, None) => format!("a list of at least {min}"),
            (min, Some(max)) if min == max => format!("a list of {min} values"),
            (min, Some(max)) => format!("a list of {min} to {max} values"),
        }
    } else if let Some(max) = schema["maxLength"].as_u64() {
        format!("text of at most {max} characters")
    } else {
        let plain =
            [("string", "text in quotes"), ("boolean", "true or false"), ("object", "a table of keys")];
        plain.into_iter().find(|(name, _)| is(name)).map_or("a value", |(_, words)| words).to_owned()
    }
}

/// The value as a message quotes it.
pub fn show(value: &Value) -> String {
    const MAX_CHARACTERS: usize = 60;
    let text = value.to_string();
    match text.char_indices().nth(MAX_CHARACTERS) {
        _ if value.is_object() => "a table".to_owned(),
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

/// The alternatives that `schema` allows, or else itself. Null is left out, since TOML has none.
pub fn choices(schema: &Value) -> Vec<&Value> {
    match schema["anyOf"].as_array() {
        Some(variants) => {
            variants.iter().filter(|variant| variant["type"] != "null").flat_map(choices).collect()
        }
        None => vec![schema],
    }
}

pub fn has_type(schema: &Value, name: &str) -> bool {
    schema["type"] == name
        || schema["type"].as_array().is_some_and(|names| names.iter().any(|other| other == name))
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}
