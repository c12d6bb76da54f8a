//! Checks a value against its type's schema: known keys, right types, numbers in range.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::shape::{Fields, Range, Shape};
use super::{Problem, key, nearest, suggest};

/// `value` as a `T`. Unlike serde alone, this refuses unknown keys and numbers out of range.
pub fn from_json<T: JsonSchema + DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    check(&Shape::of::<T>(), "", value, Extent::Whole)?;
    deserialize(value)
}

/// One layer may leave out keys that another supplies.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Partial,
    Whole,
}

pub(super) fn check(shape: &Shape, key: &str, value: &Value, extent: Extent) -> Result<(), Problem> {
    match (shape, value) {
        (Shape::Any, _) | (Shape::Null, Value::Null) | (Shape::Flag, Value::Bool(_)) => Ok(()),
        (Shape::Number(range), Value::Number(_)) if range.holds(value) => Ok(()),
        (Shape::Text { max_length }, Value::String(text)) if text.chars().count() <= *max_length => Ok(()),
        (Shape::Words(words), _) if words.contains(value) => Ok(()),
        (Shape::Words(words), Value::String(typed)) => {
            let known: Vec<_> = words.iter().filter_map(Value::as_str).collect();
            Err(Problem::new(key, format!("unknown value {}", show(value)), suggest(typed, &known)))
        }
        (Shape::List { leading, rest, min_length, max_length }, Value::Array(items))
            if (*min_length..=*max_length).contains(&items.len()) =>
        {
            items.iter().enumerate().try_for_each(|(index, item)| {
                check(leading.get(index).unwrap_or(rest), &key::item(key, index), item, extent)
            })
        }
        (Shape::Table(fields), Value::Object(table)) => check_table(fields, key, table, extent),
        (Shape::Either(choices), _) => {
            if choices.iter().any(|choice| check(choice, key, value, extent).is_ok()) {
                return Ok(());
            }
            check_tag(choices, key, value)?;
            match choices
                .iter()
                .rev()
                .filter_map(|choice| Some((fit(choice, value)?, choice)))
                .max_by_key(|c| c.0)
            {
                Some((_, closest)) => check(closest, key, value, extent),
                None => Err(mismatch(shape, key, value)),
            }
        }
        _ => Err(mismatch(shape, key, value)),
    }
}

fn check_table(
    fields: &Fields,
    key: &str,
    table: &Map<String, Value>,
    extent: Extent,
) -> Result<(), Problem> {
    for (name, value) in table {
        let child = key::child(key, name);
        let Some(shape) = fields.get(name) else {
            return Err(Problem::new(child, "unknown key", where_it_belongs(fields, name)));
        };
        check(shape, &child, value, extent)?;
    }
    match fields.required.iter().find(|name| extent == Extent::Whole && !table.contains_key(*name)) {
        Some(name) => {
            let wanted = fields.get(name).map_or_else(String::new, describe);
            Err(Problem::new(key::child(key, name), "missing", format!("add it, as {wanted}")))
        }
        None => Ok(()),
    }
}

fn where_it_belongs(fields: &Fields, name: &str) -> String {
    let has_it =
        |shape: &Shape| matches!(shape, Shape::Table(inner) if inner.names().any(|known| known == name));
    let sections: Vec<_> = (fields.known.iter())
        .filter(|(_, shape)| shape.choices().iter().any(has_it))
        .map(|(section, _)| format!("`{section}`"))
        .collect();
    if sections.is_empty() || nearest(name, fields.names()).is_some_and(|near| near.starts_with(name)) {
        suggest(name, &fields.names().collect::<Vec<_>>())
    } else {
        format!("move it under {}", sections.join(" or "))
    }
}

/// The word that tells this variant of an enum from the others, and its key.
fn tag(shape: &Shape) -> Option<(&str, &Value)> {
    let Shape::Table(fields) = shape else { return None };
    fields.known.iter().find_map(|(name, shape)| match shape {
        Shape::Words(words) if words.len() == 1 && fields.required.contains(name) => {
            Some((&**name, &words[0]))
        }
        _ => None,
    })
}

fn check_tag(choices: &[Shape], key: &str, value: &Value) -> Result<(), Problem> {
    let Some((name, given)) =
        choices.iter().filter_map(tag).find_map(|(name, _)| Some((name, value.get(name)?)))
    else {
        return Ok(());
    };
    let words = choices.iter().filter_map(tag).map(|(_, word)| word.clone()).collect();
    check(&Shape::Words(words), &key::child(key, name), given, Extent::Whole)
}

/// How likely it is that `shape` was meant. `None` if the value is of another type altogether.
fn fit(shape: &Shape, value: &Value) -> Option<usize> {
    match (shape, value) {
        (Shape::Table(fields), Value::Object(table)) => match tag(shape) {
            Some((name, word)) if table.get(name) == Some(word) => Some(usize::MAX),
            _ => Some(table.keys().filter(|name| fields.get(name).is_some()).count()),
        },
        (Shape::Number(_), Value::Number(_))
        | (Shape::Text { .. } | Shape::Words(_), Value::String(_))
        | (Shape::List { .. }, Value::Array(_)) => Some(0),
        _ => None,
    }
}

fn mismatch(shape: &Shape, key: &str, value: &Value) -> Problem {
    let what = match (shape, value) {
        (Shape::Number(range), Value::Number(number)) if !range.whole || !number.is_f64() => {
            "is out of range"
        }
        (Shape::Text { .. }, Value::String(_)) => "is too long",
        (Shape::List { .. }, Value::Array(_)) => "has the wrong length",
        _ => "has the wrong type",
    };
    let hint = match (shape, value) {
        (Shape::List { .. }, Value::Object(_)) => format!(", each under its own `[[{key}]]`"),
        (_, Value::String(text)) if text.parse::<f64>().is_ok_and(f64::is_finite) => {
            ", without quotes".to_owned()
        }
        _ => String::new(),
    };
    Problem::new(key, format!("{} {what}", show(value)), format!("use {}{hint}", describe(shape)))
}

fn describe(shape: &Shape) -> String {
    match shape {
        Shape::Any | Shape::Null => "a value".to_owned(),
        Shape::Flag => "true or false".to_owned(),
        Shape::Number(range) => range.describe(),
        Shape::Text { max_length: usize::MAX } => "text in quotes".to_owned(),
        Shape::Text { max_length } => format!("text of at most {max_length} characters"),
        Shape::Words(words) => {
            let words: Vec<_> = words.iter().filter(|word| !word.is_null()).map(Value::to_string).collect();
            format!("one of {}", words.join(", "))
        }
        Shape::List { min_length: 0, max_length: usize::MAX, .. } => "a list".to_owned(),
        Shape::List { min_length, max_length: usize::MAX, .. } => format!("a list of at least {min_length}"),
        Shape::List { min_length, max_length, .. } if min_length == max_length => {
            format!("a list of {min_length} values")
        }
        Shape::List { min_length, max_length, .. } => {
            format!("a list of {min_length} to {max_length} values")
        }
        Shape::Table(_) => "a table of keys".to_owned(),
        Shape::Either(choices) => {
            let mut described: Vec<_> =
                choices.iter().filter(|choice| !matches!(choice, Shape::Null)).map(describe).collect();
            described.dedup();
            described.join(", or ")
        }
    }
}

/// The value as a message quotes it.
pub(super) fn show(value: &Value) -> String {
    const MAX_CHARACTERS: usize = 60;
    let text = value.to_string();
    match text.char_indices().nth(MAX_CHARACTERS) {
        _ if value.is_object() => "a table".to_owned(),
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}

impl Range {
    fn holds(&self, value: &Value) -> bool {
        value.as_f64().is_some_and(|number| {
            !(self.whole && value.is_f64())
                && self.min.is_none_or(|min| number >= min)
                && self.max.is_none_or(|max| number <= max)
                && self.above.is_none_or(|above| number > above)
        })
    }

    fn describe(&self) -> String {
        let noun = if self.whole { "a whole number" } else { "a number" };
        match (self.above, self.min, self.max) {
            (Some(above), _, Some(max)) => format!("{noun} above {above}, up to {max}"),
            (Some(above), _, None) => format!("{noun} above {above}"),
            (None, Some(min), Some(max)) => format!("{noun} from {min} to {max}"),
            (None, Some(min), None) => format!("{noun} of at least {min}"),
            (None, None, Some(max)) => format!("{noun} of at most {max}"),
            (None, None, None) => noun.to_owned(),
        }
    }
}

/// A type may refuse what its schema allows, such as a malformed address. serde loses the key
/// inside a flattened struct, so it is found as the one whose removal changes the complaint.
pub(super) fn deserialize<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    const MAX_KEYS_TRIED: usize = 500;
    T::deserialize(value).map_err(|error| {
        let complaint = error.to_string();
        let is_cause = |key: &str| {
            let mut without = value.clone();
            let (table, name) = key.rsplit_once('.').unwrap_or(("", key));
            let table = table.split_terminator('.').try_fold(&mut without, |value, name| value.get_mut(name));
            table.and_then(Value::as_object_mut).map(|table| table.shift_remove(name));
            T::deserialize(&without).err().is_none_or(|error| error.to_string() != complaint)
        };
        match key::leaves("", value).into_iter().take(MAX_KEYS_TRIED).find(|(key, _)| is_cause(key)) {
            Some((key, value)) => {
                Problem::new(key, format!("{}: {complaint}", show(value)), "correct the value")
            }
            None => Problem::new("", complaint, "correct the value"),
        }
    })
}
