//! Reads `KEY=VALUES`, as given to `--vary`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::values::{ValueSource, number_text};
use crate::settings::suggest;

const MAX_LEVELS: f64 = 10_000.0;
const FUNCTIONS: [(&str, &str); 7] = [
    ("linear", "FROM, TO, COUNT"),
    ("log", "FROM, TO, COUNT"),
    ("uniform", "LOW, HIGH"),
    ("loguniform", "LOW, HIGH"),
    ("normal", "MEAN, DEVIATION"),
    ("integer", "LOW, HIGH"),
    ("choice", "A, B, ..."),
];

/// A setting that a sweep varies, and the values that it takes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct VariedSetting {
    pub key: String,
    /// The values, as they were written.
    pub values: String,
    pub(super) source: ValueSource,
}

/// What is wrong with the text of a `--vary`.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum VaryError {
    #[error("no values are given; write KEY=A,B,C or 'KEY=uniform(LOW, HIGH)'")]
    NoValues,
    #[error("it must end with `)`")]
    UnclosedCall,
    #[error("`{0}` is no grid or distribution; {remedy}", remedy = suggest(.0, &FUNCTIONS.map(|(known, _)| known)))]
    UnknownFunction(String),
    #[error("{what}; write {name}({usage})")]
    BadArguments { what: String, name: &'static str, usage: &'static str },
    #[error("a bracket or a quote has no partner; close it")]
    Unbalanced,
    #[error("a value is missing; write one on each side of every comma")]
    EmptyValue,
}

impl VariedSetting {
    pub fn is_random(&self) -> bool {
        !matches!(self.source, ValueSource::Grid(_))
    }
}

impl FromStr for VariedSetting {
    type Err = VaryError;

    fn from_str(text: &str) -> Result<Self, VaryError> {
        let (key, values) = text.split_once('=').ok_or(VaryError::NoValues)?;
        let values = values.trim();
        let source = match values.split_once('(').filter(|(name, _)| name.chars().all(is_of_a_name)) {
            Some((name, rest)) => {
                function(name.trim(), items(rest.strip_suffix(')').ok_or(VaryError::UnclosedCall)?)?)?
            }
            None => ValueSource::Grid(items(values)?),
        };
        Ok(Self { key: key.trim().to_owned(), values: values.to_owned(), source })
    }
}

impl TryFrom<String> for VariedSetting {
    type Error = VaryError;

    fn try_from(text: String) -> Result<Self, VaryError> {
        text.parse()
    }
}

impl From<VariedSetting> for String {
    fn from(parameter: VariedSetting) -> Self {
        format!("{}={}", parameter.key, parameter.values)
    }
}

fn is_of_a_name(character: char) -> bool {
    character.is_ascii_alphabetic() || "_- ".contains(character)
}

fn function(name: &str, items: Vec<String>) -> Result<ValueSource, VaryError> {
    let known = FUNCTIONS.into_iter().find(|(known, _)| *known == name);
    let (name, usage) = known.ok_or_else(|| VaryError::UnknownFunction(name.to_owned()))?;
    let bad = |what| VaryError::BadArguments { what, name, usage };
    if name == "choice" {
        return Ok(ValueSource::Choice(items));
    }
    let number = |item: &String| {
        let number = item.parse().ok().filter(|number: &f64| number.abs() < 1e100);
        number.ok_or_else(|| bad(format!("`{item}` is not a usable number")))
    };
    let numbers = items.iter().map(number).collect::<Result<Vec<_>, _>>()?;
    let is_whole = |number: f64| number.fract() == 0.0 && number.abs() < 1e15;
    let refuse = |what: &str| Err(bad(what.to_owned()));
    match (name, &numbers[..]) {
        ("log" | "loguniform", &[a, b, ..]) if a.min(b) <= 0.0 => refuse("both ends must be above zero"),
        ("linear" | "log", &[_, _, count]) if !is_whole(count) || !(2.0..=MAX_LEVELS).contains(&count) => {
            refuse(&format!("the count must be a whole number from 2 to {MAX_LEVELS}"))
        }
        ("linear", &[from, to, count]) => {
            Ok(grid(count, |share| number_text(from + (to - from) * share, to - from)))
        }
        ("log", &[from, to, count]) => Ok(grid(count, |share| {
            let value = from * (to / from).powf(share);
            number_text(value, value.min((to - from).abs()))
        })),
        ("uniform" | "loguniform" | "integer", &[low, high]) if low >= high => {
            refuse("LOW must be below HIGH")
        }
        ("uniform", &[low, high]) => Ok(ValueSource::Uniform { low, high }),
        ("loguniform", &[low, high]) => Ok(ValueSource::LogUniform { low, high }),
        ("integer", &[low, high]) if is_whole(low) && is_whole(high) => {
            Ok(ValueSource::Integer { low, high })
        }
        ("integer", &[_, _]) => refuse("both ends must be whole numbers"),
        ("normal", &[mean, deviation]) if deviation > 0.0 => Ok(ValueSource::Normal { mean, deviation }),
        ("normal", &[_, _]) => refuse("the deviation must be above zero"),
        _ => refuse(&format!("it cannot take {} numbers", numbers.len())),
    }
}

fn grid(count: f64, at_share: impl Fn(f64) -> String) -> ValueSource {
    ValueSource::Grid((0..count as u32).map(|step| at_share(f64::from(step) / (count - 1.0))).collect())
}

/// Splits at the commas that are outside every list, table and string.
fn items(text: &str) -> Result<Vec<String>, VaryError> {
    let (mut items, mut start) = (Vec::new(), 0);
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (at, character) in text.char_indices() {
        match (quote, character) {
            _ if is_escaped => is_escaped = false,
            (Some('"'), '\\') => is_escaped = true,
            (Some(open), _) => quote = Some(open).filter(|_| character != open),
            (None, '"' | '\'') => quote = Some(character),
            (None, '[' | '{') => depth += 1,
            (None, ']' | '}') => depth -= 1,
            (None, ',') if depth == 0 => {
                items.push(text[start..at].trim().to_owned());
                start = at + 1;
            }
            _ => {}
        }
    }
    items.push(text[start..].trim().to_owned());
    if depth != 0 || quote.is_some() {
        Err(VaryError::Unbalanced)
    } else if items.iter().any(String::is_empty) {
        Err(VaryError::EmptyValue)
    } else {
        Ok(items)
    }
}
