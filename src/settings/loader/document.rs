//! A parsed TOML file that remembers the line of each key.

use std::path::Path;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};
use toml::de::{DeTable, DeValue};

use super::{from_json, key};
use crate::settings::{Problem, SettingsError, read_text};

#[derive(Debug, Clone)]
pub struct Document {
    /// The document's name in messages, which is usually its path.
    name: String,
    pub(super) value: Value,
    lines: Vec<(String, usize)>,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, SettingsError> {
        Self::parse(path.display().to_string(), &read_text(path)?)
    }

    pub fn parse(name: impl Into<String>, text: &str) -> Result<Self, SettingsError> {
        let name = name.into();
        let mut reader = Reader::new(text);
        let table = DeTable::parse(text).map_err(|error| {
            let line = reader.line_at(error.span().map_or(0, |span| span.start));
            let written: String = text.lines().nth(line - 1).unwrap_or("").trim().chars().take(80).collect();
            let what = format!("not valid TOML at `{}`: {}", written.escape_debug(), error.message());
            let what = what.replace("\\\"", "\"").replace("\\'", "'");
            Problem::new("", what, "write `key = value`, each key once, with text in straight quotes")
                .at(format_args!("{name}:{line}"))
        })?;
        let value = reader.table("", table.get_ref());
        let mut document = Self { name, value: Value::Null, lines: reader.lines };
        document.value = value.map_err(|problem| document.locate(problem))?;
        Ok(document)
    }

    /// Deserializes the whole file as a `T`, checked strictly against the type's schema.
    pub fn to<T: JsonSchema + DeserializeOwned>(&self) -> Result<T, SettingsError> {
        from_json(&self.value).map_err(|problem| self.locate(problem))
    }

    /// Locates a problem at the line of its key, or else of the nearest enclosing table.
    pub fn locate(&self, problem: Problem) -> SettingsError {
        let place = std::iter::successors(Some(problem.key.as_str()), |key| key::parent(key))
            .find_map(|key| self.place_of(key));
        problem.at(place.as_ref().unwrap_or(&self.name))
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn place_of(&self, key: &str) -> Option<String> {
        self.lines.iter().find(|(known, _)| known == key).map(|(_, line)| format!("{}:{line}", self.name))
    }
}

/// Parses one TOML value, as on the right of `key =`. Returns `None` if the text is not one.
pub(super) fn parse_value(key: &str, text: &str) -> Option<Result<Value, Problem>> {
    DeValue::parse(text).ok().map(|value| Reader::new(text).value(key, value.get_ref()))
}

/// Turns TOML into JSON, which is what schemas describe.
struct Reader {
    newline_offsets: Vec<usize>,
    lines: Vec<(String, usize)>,
}

impl Reader {
    fn new(text: &str) -> Self {
        Self {
            newline_offsets: text.match_indices('\n').map(|(offset, _)| offset).collect(),
            lines: Vec::new(),
        }
    }

    fn line_at(&self, offset: usize) -> usize {
        self.newline_offsets.partition_point(|newline| *newline < offset) + 1
    }

    fn entry(&mut self, key: String, offset: usize, value: &DeValue) -> Result<Value, Problem> {
        self.lines.push((key.clone(), self.line_at(offset)));
        self.value(&key, value)
    }

    fn table(&mut self, key: &str, table: &DeTable) -> Result<Value, Problem> {
        let mut entries = Map::new();
        for (name, value) in table {
            let value = self.entry(key::child(key, name.get_ref()), name.span().start, value.get_ref())?;
            entries.insert(name.get_ref().to_string(), value);
        }
        Ok(entries.into())
    }

    fn value(&mut self, key: &str, value: &DeValue) -> Result<Value, Problem> {
        match value {
            DeValue::String(text) => Ok(text.as_ref().into()),
            DeValue::Boolean(flag) => Ok((*flag).into()),
            DeValue::Datetime(date) => Ok(date.to_string().into()),
            DeValue::Integer(digits) => i64::from_str_radix(digits.as_str(), digits.radix())
                .map(Value::from)
                .map_err(|_| Problem::new(key, format!("{digits} is too large"), "use a smaller number")),
            DeValue::Float(digits) => {
                digits.as_str().parse().ok().and_then(Number::from_f64).map(Value::Number).ok_or_else(|| {
                    Problem::new(key, format!("{digits} is not a finite number"), "use a finite one")
                })
            }
            DeValue::Array(items) => (items.iter().enumerate())
                .map(|(index, item)| self.entry(key::item(key, index), item.span().start, item.get_ref()))
                .collect(),
            DeValue::Table(table) => self.table(key, table),
        }
    }
}
