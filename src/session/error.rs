//! Why a session could not do what was asked.

use super::StartError;
use crate::plants::hardware::{OpenError, StateError};
use crate::recording::RecordingError;
use crate::settings::{Loaded, SettingsError};
use crate::signals::{Blocker, Device, DriveError};

/// An error of a session. A run that is refused because of its bench's state is not an error: it gets a
/// verdict.
#[derive(Debug, thiserror::Error)]
pub enum SessionError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    State(#[from] StateError),
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error("cannot start a thread: {0}")]
    Thread(#[from] std::io::Error),
    #[error(transparent)]
    Law(#[from] StartError),
    /// The bench is busy, or a device cannot be reached.
    #[error(transparent)]
    Open(OpenError),
    #[error(transparent)]
    Drives(#[from] DriveError),
    #[error("cannot arm: {}", explain(*blocker, *is_latched))]
    NotReady { blocker: Blocker, is_latched: bool },
    #[error("a stop came first")]
    Stopped,
    #[error("the bench is armed; stop it first")]
    Armed,
    #[error("the bench is not armed; arm it first")]
    NotArmed,
    #[error("nothing is being recorded; arm first")]
    NotRecording,
    #[error("the loop has broken down; the legs were told to level, so look at them")]
    Broken,
    #[error("the emergency stop is active, so nothing moves; release it first")]
    EmergencyStopActive,
    #[error("an emergency stop is latched, so nothing moves; reset it first, as `tiptilt reset` does")]
    EmergencyStopLatched,
    #[error(
        "the spool is halted, and the table is not levelled: {0}. To level it now, although an emergency stop may have been latched there, pass --ignore-state"
    )]
    UnknownState(StateError),
    #[error("the load cell has given no readings in the last second")]
    NoLoadReadings,
    #[error("the tether may be taut; move the floater toward the anchor first")]
    MayBeTaut,
    #[error(
        "nothing usable comes from {0}, so the tether may be taut; mend that, or run `tiptilt calibrate load-cell --tare-only`"
    )]
    SlackUnknown(Device),
}

impl SessionError {
    pub fn of_opening(error: OpenError, loaded: &Loaded) -> Self {
        match error {
            OpenError::Settings(problem) => loaded.locate(problem).into(),
            OpenError::State(error) => error.into(),
            OpenError::Busy { .. } | OpenError::Unreachable { .. } => Self::Open(error),
        }
    }

    /// Whether the user's files or flags are at fault, and not the bench.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self,
            Self::Settings(_) | Self::State(_) | Self::Recording(_) | Self::Thread(_) | Self::Law(_)
        )
    }
}

/// Describes a blocker, with the remedy that is available to an operator at the console.
pub fn explain(blocker: Blocker, is_latched: bool) -> String {
    match blocker {
        Blocker::Fault { .. } if is_latched => format!("{blocker} is latched; mend the cause, then reset"),
        Blocker::LoadCellZero { measured_n, expected_n } => format!(
            "the load cell reads {measured_n:.3} N where the pose and tether.length_m give {expected_n:.3} N; tare it with the tether slack, or correct the length"
        ),
        _ => blocker.to_string(),
    }
}
