//! Where a run's files go.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::recording::{RECORDING_FILE, REPORT_FILE, RecordingError, SUMMARY_FILE};
use crate::signals::PlantKind;

/// The format of the time that a fresh folder's name begins with.
pub const FOLDER_TIME: &str = "%Y%m%d-%H%M%S";

#[derive(Debug, Clone)]
pub enum Folder {
    /// This folder, which is created if need be. It must not already hold a run.
    Exactly(PathBuf),
    /// A fresh folder in this one, named for the time in UTC, the scenario and the plant.
    Under(PathBuf),
}

impl Folder {
    /// The folder that `--out` names, or else a fresh one under `./runs`.
    pub fn chosen(out: Option<PathBuf>) -> Self {
        out.map_or_else(|| Self::Under("runs".into()), Self::Exactly)
    }

    /// Refuses a folder that already holds a run, before any device is opened.
    pub fn check_free(&self) -> Result<(), RecordingError> {
        match self {
            Self::Exactly(dir)
                if [RECORDING_FILE, SUMMARY_FILE, REPORT_FILE].iter().any(|file| dir.join(file).exists()) =>
            {
                Err(RecordingError::Exists(dir.clone()))
            }
            _ => Ok(()),
        }
    }

    pub fn claim(&self, scenario: &str, plant: PlantKind) -> Result<PathBuf, RecordingError> {
        match self {
            Self::Exactly(dir) => Ok(dir.clone()),
            Self::Under(parent) => {
                let time = Timestamp::now().strftime(FOLDER_TIME);
                create_fresh(parent, &format!("{time}-{}-{plant}", file_name_for(scenario)))
            }
        }
    }
}

/// Creates a new folder, with a number added if the name is taken. Creation is atomic, so runs that start
/// together still get one each.
fn create_fresh(parent: &Path, name: &str) -> Result<PathBuf, RecordingError> {
    fs::create_dir_all(parent).map_err(|error| RecordingError::write(parent, error))?;
    let (mut dir, mut number) = (parent.join(name), 1);
    loop {
        match fs::create_dir(&dir) {
            Ok(()) => return Ok(dir),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            Err(error) => return Err(RecordingError::write(&dir, error)),
        }
        dir = parent.join(format!("{name}-{number}"));
    }
}

/// A safe file name for a scenario. Its name is the user's text, and must not be able to change the path.
pub fn file_name_for(scenario: &str) -> String {
    // Many writing systems need marks that are not letters, and only ASCII characters are special in a path.
    let is_kept =
        |c: char| c.is_alphanumeric() || c == '_' || !(c.is_ascii() || c.is_control() || c.is_whitespace());
    scenario.chars().take(48).map(|c| if is_kept(c) { c } else { '-' }).collect()
}
