//! Helpers for the commands that open devices.

use std::path::Path;

use clap::ValueEnum;

use super::{Exit, Failure};
use crate::plants::Clock;
use crate::plants::hardware::{Access, Hardware, OpenError};
use crate::session::SessionError;
use crate::session::runtime::Guard;
use crate::settings::Loaded;
use crate::signals::Device;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Drive {
    Roll,
    Pitch,
    Spool,
}

impl From<Drive> for Device {
    fn from(drive: Drive) -> Self {
        Self::DRIVES[drive as usize]
    }
}

pub fn open(loaded: &Loaded, access: Access) -> Result<Hardware, Failure> {
    let opened =
        Hardware::open_for(access, &loaded.settings.bench, loaded.bench_path.as_deref(), Clock::start());
    opened.map_err(|error| failure(loaded, error))
}

pub fn failure(loaded: &Loaded, error: OpenError) -> Failure {
    SessionError::of_opening(error, loaded).into()
}

impl From<SessionError> for Failure {
    fn from(error: SessionError) -> Self {
        match error {
            SessionError::Stopped => Self { exit: Exit::Interrupted, message: error.to_string() },
            _ if error.is_bad_input() => Self::bad_input(error),
            _ => Self::fault(error),
        }
    }
}

/// The bench file's path. It is required because the state file is kept beside it.
pub fn bench_path(loaded: &Loaded) -> Result<&Path, Failure> {
    let missing =
        || Failure::bad_input("a bench's state is kept beside its file; name that with --bench FILE");
    loaded.bench_path.as_deref().ok_or_else(missing)
}

pub fn guard() -> Result<Guard, Failure> {
    Guard::install().map_err(|error| Failure::fault(format_args!("cannot watch for signals: {error}")))
}
