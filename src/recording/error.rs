//! What can go wrong with a recording or a log.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    #[error("{} already holds a run, and a run is never overwritten; choose another folder", .0.display())]
    Exists(PathBuf),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: String },
    #[error("cannot read {}: {cause}; check the path", path.display())]
    Read { path: PathBuf, cause: io::Error },
    /// The file's content is unusable. `what` says why, and ends with the remedy.
    #[error("{}: {what}", path.display())]
    Content { path: PathBuf, what: String },
}

impl RecordingError {
    pub fn write(path: &Path, cause: impl Display) -> Self {
        Self::Write { path: path.to_owned(), cause: cause.to_string() }
    }

    pub fn read(path: &Path, cause: io::Error) -> Self {
        Self::Read { path: path.to_owned(), cause }
    }

    pub fn content(path: &Path, what: impl Display) -> Self {
        Self::Content { path: path.to_owned(), what: what.to_string() }
    }
}
