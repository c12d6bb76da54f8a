//! Saves a calibration in the bench file, in place.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::calibration::Change;
use crate::settings::{Draft, read_text, write_atomically};

#[derive(Debug, thiserror::Error)]
pub enum BenchFileError {
    #[error("cannot write {0}: {1}; make it writable, or pass --dry-run")]
    NotWritable(PathBuf, io::Error),
    #[error("cannot save {0}: {1}")]
    NotSaved(PathBuf, Box<dyn std::error::Error>),
}

/// A bench file that is known to be writable.
pub struct BenchFile {
    /// The file's path, after following any symbolic link.
    path: PathBuf,
}

impl BenchFile {
    /// Checks that the file is writable now, so that no measurement is wasted on a file that cannot be saved.
    pub fn writable(path: &Path) -> Result<Self, BenchFileError> {
        let check = || {
            let file = File::options().append(true).open(path)?;
            if file.metadata()?.permissions().readonly() {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            Ok(Self { path: path.canonicalize()? })
        };
        check().map_err(|error| BenchFileError::NotWritable(path.to_owned(), error))
    }

    /// Applies the changes. The file is read again first, because it may have been edited meanwhile.
    pub fn save(&self, changes: &[Change]) -> Result<(), BenchFileError> {
        self.rewrite(changes).map_err(|error| BenchFileError::NotSaved(self.path.clone(), error))
    }

    fn rewrite(&self, changes: &[Change]) -> Result<(), Box<dyn std::error::Error>> {
        let (original, text) = (fs::read(&self.path)?, read_text(&self.path)?);
        let mut draft = Draft::parse(&text)?;
        changes.iter().try_for_each(|change| draft.set(&change.key, &change.new))?;
        let line_end = if original.contains(&b'\r') { "\r\n" } else { "\n" };
        Ok(write_atomically(&self.path, draft.to_string().replace('\n', line_end))?)
    }
}
