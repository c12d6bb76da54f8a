//! Detects edits to the bench file. The daemon reads it only once, so it must not drive hardware after an
//! edit.

use std::path::{Path, PathBuf};

use crate::daemon::api::{ApiError, ErrorCode};
use crate::settings::read_text;

pub struct BenchWatch {
    path: PathBuf,
    /// The parsed file, so that editing a comment does not count as a change.
    content: Option<toml::Table>,
}

impl BenchWatch {
    pub fn remember(path: &Path) -> Self {
        Self { path: path.to_owned(), content: parse(path) }
    }

    pub fn require_unchanged(&self) -> Result<(), ApiError> {
        if parse(&self.path) == self.content {
            return Ok(());
        }
        let path = self.path.display();
        Err(ErrorCode::Invalid
            .because(format_args!("{path} has changed since the daemon read it; restart the daemon")))
    }
}

fn parse(path: &Path) -> Option<toml::Table> {
    read_text(path).ok()?.parse().ok()
}
