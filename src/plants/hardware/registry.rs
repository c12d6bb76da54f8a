//! A registry of which state files describe which drives, so that a copy of a bench file finds the original's
//! state.
//!
//! Each state file has one entry, in a folder that all users share and that survives a reboot.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crc::{CRC_64_XZ, Crc};
use serde::{Deserialize, Serialize};

use crate::settings::write_atomically;

const FOLDER: &str = "/var/tmp/tiptilt";

#[derive(PartialEq, Serialize, Deserialize)]
struct Registration {
    state_file: PathBuf,
    /// The drives, under the names that the bench's lock uses.
    drives: Vec<String>,
}

/// Records that `state_file` describes exactly these `drives`.
pub fn register(state_file: &Path, drives: &[String]) -> io::Result<()> {
    const HASH: Crc<u64> = Crc::<u64>::new(&CRC_64_XZ);
    if fs::create_dir(FOLDER).is_ok() {
        fs::set_permissions(FOLDER, Permissions::from_mode(0o1777))?;
    }
    let path =
        Path::new(FOLDER).join(format!("{:016x}.json", HASH.checksum(state_file.as_os_str().as_bytes())));
    let registration = Registration { state_file: state_file.to_owned(), drives: drives.to_vec() };
    if read(&path).is_some_and(|known| known == registration) {
        return Ok(());
    }
    write_atomically(&path, serde_json::to_vec(&registration)?)
}

/// The existing state files that describe any of `drives`. Entries whose folders no longer exist are removed.
pub fn state_files_of(drives: &[String]) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(FOLDER).into_iter().flatten().flatten() {
        let Some(Registration { state_file, drives: own }) = read(&entry.path()) else { continue };
        if state_file.with_file_name("").try_exists().is_ok_and(|exists| !exists) {
            let _ = fs::remove_file(entry.path());
        } else if own.iter().any(|drive| drives.contains(drive)) && state_file.exists() {
            found.push(state_file);
        }
    }
    found
}

/// Reads an entry. Any user can write one, so an entry that does not name a state file is ignored.
fn read(path: &Path) -> Option<Registration> {
    let text = path.is_file().then(|| fs::read(path).ok())??;
    let registration: Registration = serde_json::from_slice(&text).ok()?;
    registration.state_file.as_os_str().as_bytes().ends_with(b".state.toml").then_some(registration)
}
