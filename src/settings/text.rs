//! Reads a settings file however an editor saved it.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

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
        Some(text) if !text.contains('\0') => Ok(text.replace("\r\n", "\n").replace('\r', "\n")),
        _ => Err(refuse("this is not text".to_owned(), "name a TOML file, saved as UTF-8")),
    }
}

fn decode(bytes: &[u8]) -> Option<String> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => decode_utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => decode_utf16(rest, u16::from_be_bytes),
        [1..=0xFF, 0, ..] => decode_utf16(bytes, u16::from_le_bytes),
        [0, 1..=0xFF, ..] => decode_utf16(bytes, u16::from_be_bytes),
        [0xEF, 0xBB, 0xBF, rest @ ..] | rest => Some(match str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(_) => rest.iter().copied().map(char::from).collect(),
        }),
    }
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Option<String> {
    let (pairs, []) = bytes.as_chunks() else { return None };
    char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
}
