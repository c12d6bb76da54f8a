//! Errors in starting the emulator and in performing a manual action.

use crate::plants::hardware::OpenError;
use crate::settings::Problem;
use crate::signals::Device;

#[derive(Debug, thiserror::Error)]
pub enum EmulatorError {
    #[error(transparent)]
    Settings(#[from] Problem),
    #[error("the emulator cannot make its ports: {0}")]
    Ports(#[from] std::io::Error),
}

impl From<EmulatorError> for OpenError {
    fn from(error: EmulatorError) -> Self {
        match error {
            EmulatorError::Settings(problem) => Self::Settings(problem),
            EmulatorError::Ports(_) => Self::Unreachable { device: Device::Roll, why: error.to_string() },
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ActionError {
    #[error("{0:?} is not `place X Y` in metres, `release` or `hang GRAMS`")]
    Unknown(String),
    #[error("the tether does not reach that far")]
    OutOfReach,
    #[error("{}; {}", .0.what, .0.remedy)]
    Impossible(#[from] Problem),
}
