//! Helpers for the commands that read recordings.

use std::fmt::Display;

use super::{Failure, output};
use crate::recording::RecordingError;

impl From<RecordingError> for Failure {
    fn from(error: RecordingError) -> Self {
        Self::bad_input(error)
    }
}

/// Prints a recording's warnings, whatever the log level.
pub fn warn(name: impl Display, warnings: &[String]) {
    warnings.iter().for_each(|warning| output::notice(format_args!("warning: {name}: {warning}")));
}
