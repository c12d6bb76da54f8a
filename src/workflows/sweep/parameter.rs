//! Reads `KEY=VALUES`, as given to `--vary`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::spread::{Spread, number_text};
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Parameter {
    pub key: String,
    /// As written.
    pub values: String,
    pub(super) spread: Spread,
}

impl Parameter {
    pub fn is_random(&self) -> bool {
        !matches!(self.spread, Spread::Grid(_))
    }
}

impl FromStr for Parameter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((key, values)) = text.split_once('=') else {
            return Err("no values are given; write KEY=A,B,C or 'KEY=uniform(LOW, HIGH)'".to_owned());
        };
        let values = values.trim();
        let spread = match values.split_once('(').filter(|(name, _)| name.chars().all(is_of_a_name)) {
            Some((name, rest)) => {
                function(name.trim(), items(rest.strip_suffix(')').ok_or("it must end with `)`")?)?)?
            }
            None => Spread::Grid(items(values)?),
        };
        Ok(Self { key: key.trim().to_owned(), values: values.to_owned(), spread })
    }
}

impl TryFrom<String> for Parameter {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Parameter> for String {
    fn from(parameter: Parameter) -> Self {
        format!("{}={}", parameter.key, parameter.values)
    }
}

fn is_of_a_name(character: char) -> bool {
    character.is_ascii_alphabetic() || "_- ".contains(character)
}

fn function(name: &str, items: Vec<String>) -> Result<Spread, String> {
    let Some((_, arguments)) = FUNCTIONS.iter().find(|(known, _)| *known == name) else {
        let remedy = suggest(name, &FUNCTIONS.map(|(known, _)| known));
        return Err(format!("`{name}` is no grid or distribution; {remedy}"));
    };
    if name == "choice" {
        return Ok(Spread::Choice(items));
    }
    let number = |item: &String| {
        let number = item.parse().ok().filter(|number: &f64| number.abs() < 1e100);
        number.ok_or_else(|| format!("`{item}` is not a usable number; write {name}({arguments})"))
    };
    let numbers = items.iter().map(number).collect::<Result<Vec<_>, _>>()?;
    let is_whole = |number: f64| number.fract() == 0.0 && number.abs() < 1e15;
    let refuse = |what: &str| Err(format!("{what}; write {name}({arguments})"));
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
        ("uniform", &[low, high]) => Ok(Spread::Uniform { low, high }),
        ("loguniform", &[low, high]) => Ok(Spread::LogUniform { low, high }),
        ("integer", &[low, high]) if is_whole(low) && is_whole(high) => Ok(Spread::Integer { low, high }),
        ("integer", &[_, _]) => refuse("both ends must be whole numbers"),
        ("normal", &[mean, deviation]) if deviation > 0.0 => Ok(Spread::Normal { mean, deviation }),
        ("normal", &[_, _]) => refuse("the deviation must be above zero"),
        _ => refuse(&format!("it cannot take {} numbers", numbers.len())),
    }
}

fn grid(count: f64, at_share: impl Fn(f64) -> String) -> Spread {
    Spread::Grid((0..count as u32).map(|step| at_share(f64::from(step) / (count - 1.0))).collect())
}

/// Splits at the commas that are outside every list, table and string.
fn items(text: &str) -> Result<Vec<String>, String> {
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
        Err("a bracket or a quote has no partner; close it".to_owned())
    } else if items.iter().any(String::is_empty) {
        Err("a value is missing; write one on each side of every comma".to_owned())
    } else {
        Ok(items)
    }
}
