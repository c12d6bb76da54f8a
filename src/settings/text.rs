//! Reads a settings file in whatever encoding and line endings an editor saved it with.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::{Problem, SettingsError};

const MAX_FILE_BYTES: u64 = 4 << 20;

/// The likeliest encoding of a text that begins with `start`. A byte-order mark overrides it when the text is
/// decoded.
pub fn encoding_of(start: &[u8], is_whole: bool) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(start, is_whole);
    // The top-level domain hints at Western text. Without a hint, a lone `µm` is taken for Chinese.
    detector.guess(Some(b"uk"), Utf8Detection::Allow)
}

/// The text of a small file, with any line ending turned into `\n`.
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
        return Err(refuse(format!("larger than {} MiB", MAX_FILE_BYTES >> 20), "name a smaller file"));
    }
    let (text, _, is_malformed) = encoding_of(&bytes, true).decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(refuse("this is not text".to_owned(), "name a text file, saved as UTF-8"));
    }
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
