//! Puts fitted values into a bench file, and leaves the rest of it as its author wrote it.

use std::path::Path;

use toml_edit::{DocumentMut, Item, TableLike, Value};

use super::Identification;
use crate::settings::{Bench, BuiltIn, Problem, SettingsError, read_text};

pub struct BenchFile(DocumentMut);

impl BenchFile {
    /// The file or built-in bench at `source`, to be saved as `destination`.
    pub fn read(source: &Path, destination: &Path) -> Result<Self, SettingsError> {
        let built_in = BuiltIn::BENCHES.text(&source.to_string_lossy()).filter(|_| !source.is_file());
        let text = built_in.map_or_else(|| read_text(source), |text| Ok(text.to_owned()))?;
        let mut file = Self::parse(&text).map_err(|problem| problem.at(source.display()))?;
        let folder = |path| Some(std::path::absolute(path).ok()?.parent()?.to_owned());
        if let Some(home) = folder(source).filter(|home| Some(home) != folder(destination).as_ref()) {
            anchor_profiles(file.0.as_table_mut(), &home);
        }
        Ok(file)
    }

    /// Every setting of a bench, for when its file is not at hand.
    pub fn of(bench: &Bench) -> Result<Self, Problem> {
        let text = toml::to_string(bench)
            .map_err(|error| Problem::new("", error.to_string(), "give --bench FILE"))?;
        Self::parse(&format!("# The bench of a recording, with whatever its scenario changed.\n\n{text}"))
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let document = text.parse::<DocumentMut>();
        document.map(Self).map_err(|error| Problem::new("", error.message(), "correct the file"))
    }

    /// The text, with every determined parameter in it.
    pub fn fitted(mut self, identification: &Identification) -> String {
        let fitted = serde_json::json!(identification.bench);
        for key in identification.parameters.iter().filter_map(|estimate| estimate.value.and(estimate.key)) {
            let Some((section, name)) = key.split('[').next().and_then(|key| key.split_once('.')) else {
                continue;
            };
            let value = match &fitted[section][name] {
                serde_json::Value::Array(items) => Value::Array(items.iter().map(rounded).collect()),
                single => rounded(single).into(),
            };
            self.set(section, name, value);
            // The twin would go on with its own value.
            let twin = self.0.get_mut("twin").and_then(Item::as_table_like_mut);
            if let Some(repeated) = twin.and_then(|twin| twin.get_mut(section)?.as_table_like_mut()) {
                repeated.remove(name);
            }
        }
        self.0.to_string()
    }

    fn set(&mut self, section: &str, name: &str, mut value: Value) {
        let Some(section) = self.0.entry(section).or_insert(toml_edit::table()).as_table_like_mut() else {
            return;
        };
        match section.get_mut(name).and_then(Item::as_value_mut) {
            Some(old) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            None => _ = section.insert(name, value.into()),
        }
    }
}

/// Six significant digits are more than any fit has.
fn rounded(value: &serde_json::Value) -> f64 {
    let value = value.as_f64().unwrap_or_default();
    format!("{value:.5e}").parse().unwrap_or(value)
}

/// A drive profile's path is relative to its bench file, which is moving.
fn anchor_profiles(table: &mut dyn TableLike, home: &Path) {
    for (key, item) in table.iter_mut() {
        if let Some(inner) = item.as_table_like_mut() {
            anchor_profiles(inner, home);
        } else if let Some(value) = item.as_value_mut().filter(|_| key == "profile")
            && let Some(path) = value.as_str().filter(|text| text.contains(['.', '/']))
        {
            let mut anchored = Value::from(home.join(path).to_string_lossy().as_ref());
            *anchored.decor_mut() = value.decor().clone();
            *value = anchored;
        }
    }
}
