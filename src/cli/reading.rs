//! What the commands that read recordings share.

use std::fmt::Display;

use super::{Failure, output};
use crate::recording::RecordingError;

impl From<RecordingError> for Failure {
    fn from(error: RecordingError) -> Self {
        Self::bad_input(error)
    }
}

/// Says what is missing from a recording, whatever the log level.
pub fn warn(name: impl Display, warnings: &[String]) {
    warnings.iter().for_each(|warning| output::notice(format_args!("warning: {name}: {warning}")));
}
