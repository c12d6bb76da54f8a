//! The runs folder. Clients can name only its direct subfolders and the regular files in them.

use std::path::{Path, PathBuf};
use std::{fs, io};

use jiff::civil::DateTime;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::api::{ApiError, ErrorCode, StoredRun, timestamp};
use crate::recording::{RECORDING_FILE, Reader, SUMMARY_FILE};
use crate::session::FOLDER_TIME;
use crate::session::verdict::Summary;

const MAX_LISTED: usize = 200;
/// A run without a summary counts as in progress if it was written to within this time.
const WRITTEN_WITHIN: SignedDuration = SignedDuration::from_secs(3);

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

    /// The newest runs, ordered by start time.
    pub fn list(&self) -> Vec<StoredRun> {
        // Most folder names begin with the start time, which avoids reading every run in a large folder.
        let start_of = |name: &str| time_in(name).or_else(|| Some(self.get(name).ok()?.started_at));
        let mut names = names_in(&self.dir);
        names.sort_by_cached_key(|name| start_of(name));
        let mut runs: Vec<_> =
            names.iter().rev().filter_map(|name| self.get(name).ok()).take(MAX_LISTED).collect();
        runs.sort_by(|a, b| b.started_at.cmp(&a.started_at));
        runs
    }

    pub fn get(&self, name: &str) -> Result<StoredRun, ApiError> {
        let recording = self.file(name, RECORDING_FILE)?;
        let dir = recording.with_file_name("");
        let summary = self.file(name, SUMMARY_FILE).ok().and_then(|path| fs::read(path).ok());
        let summary: Option<Summary> = summary.and_then(|json| serde_json::from_slice(&json).ok());
        let files: Vec<_> = names_in(&dir).into_iter().filter(|file| self.file(name, file).is_ok()).collect();
        let (started_at, in_progress) = match &summary {
            Some(summary) => (summary.started_at.clone(), false),
            None => {
                let written =
                    files.iter().filter_map(|file| written_at(&dir.join(file))).max().unwrap_or_default();
                let started = Reader::open(&recording).map_or(written, |reader| reader.header().started_at);
                (timestamp(started), Timestamp::now().duration_since(written).abs() < WRITTEN_WITHIN)
            }
        };
        Ok(StoredRun { name: name.to_owned(), summary, files, started_at, in_progress })
    }

    pub fn file(&self, run: &str, file: &str) -> Result<PathBuf, ApiError> {
        let dir = child(&self.dir, run, fs::Metadata::is_dir);
        dir.and_then(|dir| child(&dir, file, fs::Metadata::is_file)).ok_or_else(|| {
            ErrorCode::NotFound.because("there is no such run or file; GET /api/v1/runs lists them")
        })
    }

    /// Resolves `path` against the runs folder. Returns `None` if it does not exist or leads outside that
    /// folder.
    pub fn confine(&self, path: &Path) -> Option<PathBuf> {
        self.dir.join(path).canonicalize().ok().filter(|path| path.starts_with(&self.dir))
    }

    pub fn free_bytes(&self) -> Option<u64> {
        rustix::fs::statvfs(&self.dir).ok().map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))
    }
}

/// The path of the entry `name` directly in `dir`, if it is of the wanted kind. Symbolic links are not
/// followed.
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

fn time_in(name: &str) -> Option<String> {
    let time = DateTime::strptime(FOLDER_TIME, name.get(.."20260301-091500".len())?).ok()?;
    Offset::UTC.to_timestamp(time).ok().map(timestamp)
}

fn written_at(path: &Path) -> Option<Timestamp> {
    path.metadata().ok()?.modified().ok()?.try_into().ok()
}
