//! Key paths, such as `step[0].target_m`.

use serde_json::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part<'a> {
    Name(&'a str),
    Index(usize),
}

/// Splits a key into its parts. Returns `None` unless it is names joined by dots, each with any number of
/// indices.
pub fn parts(key: &str) -> Option<Vec<Part<'_>>> {
    let mut parts = Vec::new();
    for segment in key.split('.') {
        let mut pieces = segment.split('[');
        let name = pieces.next()?;
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)) {
            return None;
        }
        parts.push(Part::Name(name));
        for piece in pieces {
            let digits = piece.strip_suffix(']').filter(|digits| !digits.starts_with('+'))?;
            parts.push(Part::Index(digits.parse().ok()?));
        }
    }
    Some(parts)
}

pub fn child(key: &str, name: &str) -> String {
    if key.is_empty() { name.to_owned() } else { format!("{key}.{name}") }
}

pub fn item(key: &str, index: usize) -> String {
    format!("{key}[{index}]")
}

pub fn parent(key: &str) -> Option<&str> {
    key.rfind(['.', '[']).map(|end| &key[..end])
}

/// The key's first name, which is a section or a top-level key.
pub fn section(key: &str) -> &str {
    key.split(['.', '[']).next().unwrap_or(key)
}

/// Whether `key` is `outer` or lies inside it.
pub fn is_within(key: &str, outer: &str) -> bool {
    key.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}

/// The value at a key such as `step[0].target_m`.
pub fn value_at<'a>(root: &'a Value, key: &str) -> Option<&'a Value> {
    parts(key)?.into_iter().try_fold(root, |value, part| match part {
        Part::Name(name) => value.get(name),
        Part::Index(index) => value.get(index),
    })
}

/// Every value that is not a table, with its key. A list counts as one value.
pub fn leaves<'a>(key: &str, value: &'a Value) -> Vec<(String, &'a Value)> {
    match value {
        Value::Object(table) => {
            table.iter().flat_map(|(name, value)| leaves(&child(key, name), value)).collect()
        }
        _ => vec![(key.to_owned(), value)],
    }
}
