//! Changes values in a settings file's text, and leaves the rest as its author wrote it.

use std::fmt;
use std::path::Path;

use serde_json::Value;
use toml_edit::{DocumentMut, Item, TableLike};

use super::layer::is_profile_file;
use crate::settings::Problem;

pub struct Draft(DocumentMut);

impl Draft {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let document = text.parse::<DocumentMut>();
        document.map(Self).map_err(|error| Problem::new("", error.message(), "correct the file"))
    }

    /// Sets `key` to `new`, which must be a number, a boolean or a list of them.
    pub fn set(&mut self, key: &str, new: &Value) -> Result<(), Problem> {
        set(self.0.as_table_mut(), key, new)
            .ok_or_else(|| Problem::new(key, "this key has no place in the file", "correct its section"))
    }

    pub fn remove(&mut self, key: &str) {
        let mut names = key.split('.');
        let last = names.next_back().unwrap_or(key);
        let top: &mut dyn TableLike = self.0.as_table_mut();
        if let Some(table) = names.try_fold(top, |table, name| table.get_mut(name)?.as_table_like_mut()) {
            table.remove(last);
        }
    }

    /// Prefixes the drive profiles' paths with `folder`, so that they still resolve when the file is saved
    /// elsewhere.
    pub fn move_from(&mut self, folder: &Path) {
        anchor_profiles(self.0.as_table_mut(), folder);
    }
}

impl fmt::Display for Draft {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn set(table: &mut dyn TableLike, key: &str, new: &Value) -> Option<()> {
    if let Some((section, rest)) = key.split_once('.') {
        return set(table.entry(section).or_insert_with(toml_edit::table).as_table_like_mut()?, rest, new);
    }
    // Numbers, booleans and lists of them are written the same in JSON.
    let mut value: toml_edit::Value = new.to_string().parse().ok()?;
    match table.get_mut(key).and_then(Item::as_value_mut) {
        Some(old) => replace(old, value),
        None => {
            value.as_array_mut().into_iter().for_each(toml_edit::Array::fmt);
            // In an inline table, the space before the closing brace belongs to the last value.
            let last = table.iter_mut().filter_map(|(_, item)| item.as_value_mut()).last();
            if let Some(last) =
                last.filter(|last| last.decor().suffix().and_then(|raw| raw.as_str()) == Some(" "))
            {
                last.decor_mut().set_suffix("");
            }
            table.insert(key, Item::Value(value));
        }
    }
    Some(())
}

/// Replaces a value, keeping the comments and spacing around it. An unchanged number keeps its spelling.
fn replace(old: &mut toml_edit::Value, mut new: toml_edit::Value) {
    let number = |value: &toml_edit::Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
    if let (Some(old), Some(new)) = (old.as_array_mut(), new.as_array())
        && old.len() == new.len()
    {
        old.iter_mut().zip(new).for_each(|(old, new)| replace(old, new.clone()));
    } else if number(old).is_none() || number(old) != number(&new) {
        *new.decor_mut() = old.decor().clone();
        *old = new;
    }
}

fn anchor_profiles(table: &mut dyn TableLike, folder: &Path) {
    for (key, item) in table.iter_mut() {
        if let Some(inner) = item.as_table_like_mut() {
            anchor_profiles(inner, folder);
        } else if let Some(value) = item.as_value_mut().filter(|_| key == "profile")
            && let Some(path) = value.as_str().filter(|name| is_profile_file(name))
        {
            let anchored = folder.join(path).to_string_lossy().into_owned();
            replace(value, anchored.into());
        }
    }
}
