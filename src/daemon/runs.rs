//! The runs folder. Only its own folders and their own plain files can be named.

use std::path::{Path, PathBuf};
use std::{fs, io};

use super::api::{ApiError, ErrorCode, StoredRun};
use crate::recording::{RECORDING_FILE, SUMMARY_FILE};

const MAX_LISTED: usize = 200;

#[derive(Clone)]
pub struct Runs {
    dir: PathBuf,
}

impl Runs {
    pub fn open(dir: &Path) -> io::Result<Self> {
        let dir = fs::create_dir_all(dir).and_then(|()| dir.canonicalize()).map_err(|error| {
            io::Error::other(format!("{}: {error}; name another folder with --runs", dir.display()))
        })?;
        Ok(Self { dir })
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    /// Names begin with their time, so the last are the newest.
    pub fn list(&self) -> Vec<StoredRun> {
        names_in(&self.dir).iter().rev().filter_map(|name| self.get(name).ok()).take(MAX_LISTED).collect()
    }

    pub fn get(&self, name: &str) -> Result<StoredRun, ApiError> {
        let dir = self.file(name, RECORDING_FILE)?.with_file_name("");
        let summary = self.file(name, SUMMARY_FILE).ok().and_then(|path| fs::read(path).ok());
        Ok(StoredRun {
            name: name.to_owned(),
            summary: summary.and_then(|json| serde_json::from_slice(&json).ok()),
            files: names_in(&dir).into_iter().filter(|file| self.file(name, file).is_ok()).collect(),
        })
    }

    pub fn file(&self, run: &str, file: &str) -> Result<PathBuf, ApiError> {
        let dir = child(&self.dir, run, fs::Metadata::is_dir);
        dir.and_then(|dir| child(&dir, file, fs::Metadata::is_file)).ok_or_else(|| {
            ErrorCode::NotFound.because("there is no such run or file; GET /api/v1/runs lists them")
        })
    }

    /// `path`, taken from the runs folder, if it exists and leads nowhere else.
    pub fn confine(&self, path: &Path) -> Option<PathBuf> {
        self.dir.join(path).canonicalize().ok().filter(|path| path.starts_with(&self.dir))
    }

    pub fn free_bytes(&self) -> Option<u64> {
        rustix::fs::statvfs(&self.dir).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}

/// Links are not followed.
fn child(dir: &Path, name: &str, is_wanted: fn(&fs::Metadata) -> bool) -> Option<PathBuf> {
    let is_plain = !name.is_empty() && !name.starts_with('.') && !name.contains('/');
    let path = is_plain.then(|| dir.join(name))?;
    path.symlink_metadata().is_ok_and(|metadata| is_wanted(&metadata)).then_some(path)
}

fn names_in(dir: &Path) -> Vec<String> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut names: Vec<_> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.sort();
    names
}
