//! The API's errors.

use std::fmt::Display;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::session::SessionError;
use crate::settings::{Problem, SettingsError};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    Malformed,
    Unauthorized,
    Forbidden,
    NotFound,
    WrongMethod,
    NotInControl,
    Refused,
    TooLarge,
    Invalid,
    Unavailable,
}

impl ErrorCode {
    pub fn because(self, message: impl Display) -> ApiError {
        ApiError { code: self, message: message.to_string(), key: None }
    }

    pub fn http_status(self) -> u16 {
        match self {
            Self::Malformed => 400,
            Self::Unauthorized => 401,
            Self::Forbidden => 403,
            Self::NotFound => 404,
            Self::WrongMethod => 405,
            Self::NotInControl | Self::Refused => 409,
            Self::TooLarge => 413,
            Self::Invalid => 422,
            Self::Unavailable => 503,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct ApiError {
    pub code: ErrorCode,
    /// The reason, and what to do about it.
    pub message: String,
    /// The request or settings key that caused the error.
    pub key: Option<String>,
}

impl ApiError {
    pub fn abandoned() -> Self {
        ErrorCode::Refused.because("the client gave up")
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    pub error: ApiError,
}

impl From<Problem> for ApiError {
    fn from(problem: Problem) -> Self {
        let message = problem.to_string();
        Self { code: ErrorCode::Invalid, message, key: Some(problem.key).filter(|key| !key.is_empty()) }
    }
}

impl From<SettingsError> for ApiError {
    fn from(error: SettingsError) -> Self {
        Self { message: error.to_string(), ..error.problem.into() }
    }
}

impl From<SessionError> for ApiError {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Settings(error) => error.into(),
            SessionError::Broken => ErrorCode::Unavailable.because(error),
            _ => ErrorCode::Refused.because(error),
        }
    }
}
