//! Changes values in a bench file, and nothing else of it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde_json::Value;
use toml_edit::{DocumentMut, Item, TableLike};

use super::Change;
use crate::hardware::write_atomically;
use crate::settings::read_text;

pub struct BenchFile {
    /// The real file, if it was named by a link.
    path: PathBuf,
}

impl BenchFile {
    /// Fails now if it could not be saved later, before anybody has spent time on a measurement.
    pub fn writable(path: &Path) -> Result<Self, String> {
        let check = || {
            let file = File::options().append(true).open(path)?;
            if file.metadata()?.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            Ok(Self { path: path.canonicalize()? })
        };
        check().map_err(|error: io::Error| {
            format!("cannot write {}: {error}; make it writable, or pass --dry-run", path.display())
        })
    }

    /// Reads the file afresh, since its owner may have edited it meanwhile.
    pub fn save(&self, changes: &[Change]) -> Result<(), String> {
        self.rewrite(changes).map_err(|error| format!("cannot save {}: {error}", self.path.display()))
    }

    fn rewrite(&self, changes: &[Change]) -> Result<(), Box<dyn std::error::Error>> {
        let (original, text) = (fs::read(&self.path)?, read_text(&self.path)?);
        let mut document: DocumentMut = text.parse()?;
        for change in changes {
            set(document.as_table_mut(), &change.key, &change.new)
                .ok_or_else(|| format!("{} has no place in it", change.key))?;
        }
        Ok(write_atomically(&self.path, saved_like(&original, &document.to_string()))?)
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

/// Keeps the comments and the spacing around a value, and its spelling if it is the same.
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

/// `text` with the encoding and the line ending of `original`, which [`read_text`] accepts.
fn saved_like(original: &[u8], text: &str) -> Vec<u8> {
    let count = |byte: u8| original.iter().filter(|other| **other == byte).count();
    let text = match (count(b'\r'), count(b'\n')) {
        (1.., 0) => text.replace('\n', "\r"),
        (returns, feeds) if 2 * returns > feeds => text.replace('\n', "\r\n"),
        _ => text.to_owned(),
    };
    let utf16 = |bytes_of: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes_of).collect();
    let (mark_bytes, body): (usize, Vec<u8>) = match original {
        [0xFF, 0xFE, ..] => (2, utf16(u16::to_le_bytes)),
        [0xFE, 0xFF, ..] => (2, utf16(u16::to_be_bytes)),
        [1..=0xFF, 0, ..] => (0, utf16(u16::to_le_bytes)),
        [0, 1..=0xFF, ..] => (0, utf16(u16::to_be_bytes)),
        [0xEF, 0xBB, 0xBF, ..] => (3, text.into_bytes()),
        _ if str::from_utf8(original).is_ok() => (0, text.into_bytes()),
        _ => (0, text.chars().map(|latin_1| latin_1 as u8).collect()),
    };
    [&original[..mark_bytes], &body].concat()
}
