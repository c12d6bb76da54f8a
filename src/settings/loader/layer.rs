//! One source of settings: a file, a variable or a `--set`.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use config::{Config, ConfigError, Source};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::document::parse_value;
use super::validator::{Extent, Validator};
use super::{BuiltIn, Document, key};
use crate::settings::{Problem, Settings, SettingsError, nearest};

pub const VARIABLE_PREFIX: &str = "TIPTILT__";

/// The validator of settings. No key is required in the sections under `[twin]`, since they hold only what
/// differs from the bench.
pub static VALIDATOR: LazyLock<Validator> =
    LazyLock::new(|| Validator::of::<Settings>().with_partial_sections("twin"));

#[derive(Debug, Clone)]
pub enum Layer {
    /// A file that is part of the binary. A test checks these against the schema.
    BuiltIn(Document),
    File(Document),
    Override {
        place: String,
        key: String,
        value: Value,
    },
}

impl Layer {
    /// Reads the file at `path`, or else the built-in one of that name. The returned path is `None` for a
    /// built-in one.
    pub fn named(path: &Path, built_in: BuiltIn) -> Result<(Self, Option<PathBuf>), SettingsError> {
        let name = path.to_string_lossy();
        if let Some(text) = built_in.named_by(path) {
            return Ok((Self::BuiltIn(Document::parse(format!("built-in {name}"), text)?), None));
        }
        if matches!(path.try_exists(), Ok(false)) {
            let known: Vec<_> = built_in.all().map(|(name, _)| name).collect();
            let remedy = match nearest(&name, known.iter().copied()) {
                Some(near) => format!("check the path, or did you mean the built-in `{near}`?"),
                None => format!("check the path, or name a built-in one: {}", known.join(", ")),
            };
            return Err(Problem::new("", "no such file", remedy).at(name));
        }
        let mut document = Document::read(path)?;
        anchor_paths(&mut document.value, path.parent().unwrap_or(path));
        Ok((Self::file(document)?, Some(path.to_owned())))
    }

    pub fn file(document: Document) -> Result<Self, SettingsError> {
        VALIDATOR.check(&document.value, Extent::Partial).map_err(|problem| document.locate(problem))?;
        Ok(Self::File(document))
    }

    /// The layer for a `--set key.path=VALUE`.
    pub fn assignment(text: &str) -> Result<Self, SettingsError> {
        let place = format!("--set {}", text.chars().take(100).collect::<String>());
        match text.split_once('=') {
            Some((key, value)) => Self::single(place, key.trim(), value),
            None => Err(Problem::new("", "no value is given", "write --set key.path=VALUE").at(place)),
        }
    }

    /// The layer for a variable `TIPTILT__SECTION__KEY`, in whose name a number is a list index.
    pub fn variable(name: &str, value: &str) -> Result<Self, SettingsError> {
        Self::single(format!("variable {name}"), &key_of_variable(name), value)
    }

    fn single(place: String, key: &str, text: &str) -> Result<Self, SettingsError> {
        const MAX_DEPTH: usize = 16;
        let Some(parts) = key::parts(key).filter(|parts| parts.len() <= MAX_DEPTH) else {
            let remedy = "write one like table.lag_s or step[0].target_m";
            return Err(Problem::new("", "this is not a key", remedy).at(place));
        };
        let text = text.trim();
        let value = match parse_value(key, text) {
            Some(Ok(value @ (Value::String(_) | Value::Array(_) | Value::Object(_)))) => value,
            Some(parsed) if !VALIDATOR.wants_text(&parts) => parsed.map_err(|problem| problem.at(&place))?,
            // A shell takes the quotes away, so a bare word is text.
            _ => text.into(),
        };
        Ok(Self::Override { place, key: key.to_owned(), value })
    }

    /// The file and line, variable or flag at which this layer sets `key` or something inside it.
    pub fn place_of(&self, key: &str) -> Option<String> {
        match self {
            Self::BuiltIn(document) | Self::File(document) => document.place_of(key),
            Self::Override { place, key: own, value } => {
                let holds_it = || {
                    let inner = format!("value{}", key.strip_prefix(own.as_str())?);
                    key::value_at(&serde_json::json!({ "value": value }), &inner).map(drop)
                };
                (key::is_within(own, key) || holds_it().is_some()).then(|| place.clone())
            }
        }
    }

    /// Merges this layer over `below`. Tables merge key by key, and a list is replaced whole.
    pub fn over(&self, below: &Value) -> Result<Value, SettingsError> {
        let (place, above) = match self {
            Self::BuiltIn(document) | Self::File(document) => (document.name(), document.value.clone()),
            Self::Override { place, key, value } => {
                (place.as_str(), Map::from_iter([(key.clone(), value.clone())]).into())
            }
        };
        (Config::builder().add_source(Entries(below.clone())).add_source(Entries(above)).build())
            .and_then(Config::try_deserialize)
            .map_err(|error| Problem::new("", error.to_string(), "correct the key").at(place))
    }
}

/// The key that `TIPTILT__SECTION__KEY` sets.
pub fn key_of_variable(name: &str) -> String {
    let path = name.strip_prefix(VARIABLE_PREFIX).unwrap_or(name).to_lowercase();
    path.split("__").fold(String::new(), |key, part| match part.parse() {
        Ok(index) => key::item(&key, index),
        Err(_) => key::child(&key, part),
    })
}

/// A table for `config` to merge. Its top-level keys may be whole paths.
#[derive(Debug, Clone)]
struct Entries(Value);

impl Source for Entries {
    fn clone_into_box(&self) -> Box<dyn Source + Send + Sync> {
        Box::new(self.clone())
    }

    fn collect(&self) -> Result<config::Map<String, config::Value>, ConfigError> {
        Deserialize::deserialize(&self.0).map_err(|error| ConfigError::Foreign(Box::new(error)))
    }
}

/// Whether a drive profile's name is a path. A name without a dot or a slash is a built-in profile.
pub fn is_profile_file(name: &str) -> bool {
    name.contains(['.', '/'])
}

/// Resolves the paths in a file against that file's folder, so that they do not depend on the working
/// directory.
fn anchor_paths(value: &mut Value, folder: &Path) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| anchor_paths(item, folder)),
        Value::Object(table) => {
            for (name, value) in table {
                match (name.as_str(), value) {
                    ("profile", Value::String(text)) if !is_profile_file(text) => {}
                    ("profile" | "baseline" | "trajectory", Value::String(text)) => {
                        let path = folder.join(&*text);
                        *text = std::path::absolute(&path).unwrap_or(path).to_string_lossy().into_owned();
                    }
                    (_, value) => anchor_paths(value, folder),
                }
            }
        }
        _ => {}
    }
}
