//! Why a run could not begin.

use crate::plants::hardware::StateError;
use crate::recording::RecordingError;
use crate::settings::SettingsError;

/// Nothing has moved, and there is no summary. A bench that is busy or cannot be reached is not
/// among these: that is a run whose outcome is a fault.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    State(#[from] StateError),
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] std::io::Error),
}
