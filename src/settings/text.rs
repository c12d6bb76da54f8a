//! Reads a settings file however an editor saved it.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use super::encoding::decode;
use super::{Problem, SettingsError};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// The text of a small file in UTF-8, UTF-16 or Latin-1, with any line ending turned into `\n`.
pub fn read_text(path: &Path) -> Result<String, SettingsError> {
    let refuse = |what: String, remedy| Problem::new("", what, remedy).at(path.display());
    let mut bytes = Vec::new();
    File::open(path).and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)).map_err(
        |error| match error.kind() {
            ErrorKind::NotFound => refuse("no such file".to_owned(), "check the path"),
            ErrorKind::IsADirectory => refuse("this is a folder".to_owned(), "name a TOML file"),
            _ => refuse(format!("cannot read it: {error}"), "check the path and its permissions"),
        },
    )?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(refuse(format!("larger than {} MiB", MAX_FILE_BYTES >> 20), "name a TOML settings file"));
    }
    match decode(&bytes) {
        Some(text) if !text.contains('\0') => Ok(text),
        _ => Err(refuse("this is not text".to_owned(), "name a TOML file, saved as UTF-8")),
    }
}
