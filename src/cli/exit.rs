//! Exit codes, which users' scripts rely on.

use std::fmt::Display;
use std::process::ExitCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    Passed = 0,
    /// A check or comparison failed.
    Failed = 1,
    /// Bad usage, settings or input file. Nothing moved.
    BadInput = 2,
    /// A safety fault ended the run, a device could not be reached, or a result could not be written.
    Fault = 3,
    /// The command was interrupted, and the bench was stopped safely.
    Interrupted = 130,
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(exit as u8)
    }
}

/// Why a command could not do its job. Each subcommand returns `Result<Exit, Failure>`.
#[derive(Debug)]
pub struct Failure {
    pub exit: Exit,
    pub message: String,
}

impl Failure {
    pub fn bad_input(message: impl Display) -> Self {
        Self { exit: Exit::BadInput, message: message.to_string() }
    }

    pub fn fault(message: impl Display) -> Self {
        Self { exit: Exit::Fault, message: message.to_string() }
    }
}
