//! The files that hold a bench's state: one beside its bench file, and one beside every other bench file with
//! the same drives.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::lock::identity;
use super::{BenchState, DevicePlan, registry};
use crate::settings::{self, Bench, SettingsError, write_atomically};
use crate::signals::Device;

const HEADER: &str = "# Written by tiptilt. Change it with `tiptilt reset`, `home` and `calibrate`.\n";

#[derive(Debug, Clone, thiserror::Error)]
pub enum StateError {
    #[error(transparent)]
    Unreadable(#[from] SettingsError),
    #[error("{}: {what}; repair it, or delete it, then home the legs and check tether.length_m", path.display())]
    Damaged { path: PathBuf, what: String },
    #[error("cannot write {}: {cause}; faults are latched there, so make its folder writable", path.display())]
    Unwritable { path: PathBuf, cause: String },
}

/// All the state files of one set of drives, which are read as one and written together. Latched faults, the
/// legs' zeros and the tether's length belong to the drives, whichever file describes them.
#[derive(Debug, Clone, Default)]
pub struct StateFile {
    own: Option<PathBuf>,
    others: Vec<PathBuf>,
}

impl StateFile {
    /// The state file's path: `bench.state.toml` for `bench.toml`, after following any symbolic link.
    pub fn path(bench_path: &Path) -> PathBuf {
        let path = bench_path.canonicalize().or_else(|_| std::path::absolute(bench_path));
        path.unwrap_or_else(|_| bench_path.to_owned()).with_extension("state.toml")
    }

    /// The state files of a bench. If its devices are described wrongly, only its own file is used.
    pub fn of(bench: &Bench, bench_path: Option<&Path>) -> Self {
        match DevicePlan::new(bench, bench_path) {
            Ok(plan) => Self::find(&plan, bench, bench_path),
            Err(_) => Self { own: bench_path.map(Self::path), others: Vec::new() },
        }
    }

    pub(super) fn find(plan: &DevicePlan, bench: &Bench, bench_path: Option<&Path>) -> Self {
        // Add the camera's port, because an unrelated simulated bench may have used the same loopback port
        // before.
        let qualified = |drive: String| match &bench.camera.listen {
            Some(camera) if drive.starts_with("127.") => format!("{drive} with a camera on {camera}"),
            _ => drive,
        };
        let drives: Vec<_> =
            Device::DRIVES.into_iter().filter_map(|drive| identity(plan, drive)).map(qualified).collect();
        let own = bench_path.map(Self::path);
        if let Some(Err(error)) =
            own.as_ref().filter(|_| !drives.is_empty()).map(|own| registry::register(own, &drives))
        {
            tracing::warn!("a copy of this bench file would not see its latched faults: {error}");
        }
        let mut others = registry::state_files_of(&drives);
        others.retain(|other| Some(other) != own.as_ref());
        Self { own, others }
    }

    /// Drops the files that cannot be read, so that they are not written either.
    pub fn without_damaged(mut self) -> Self {
        self.own.take_if(|own| read(own).is_err());
        self.others.retain(|other| read(other).is_ok());
        self
    }

    /// Loads the newest file's positions, and the faults of all the files. Without any file, the state is the
    /// default.
    pub fn load(&self) -> Result<BenchState, StateError> {
        let mut paths: Vec<_> = self.others.iter().chain(&self.own).filter(|path| !is_absent(path)).collect();
        paths.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
        paths.into_iter().try_fold(BenchState::default(), |older, path| {
            let mut newer = read(path)?;
            older.faults.iter().for_each(|fault| newer.faults.insert(fault));
            Ok(newer)
        })
    }

    /// Reads, changes and writes the state as one step, so that no other writer's change is lost.
    pub fn update(&self, change: impl FnOnce(&mut BenchState)) -> Result<(), StateError> {
        let folder = self.own.as_ref().and_then(|own| File::open(own.parent()?).ok());
        // Some network file systems have no locks, and saving the state matters more than locking.
        let _ = folder.as_ref().map(File::lock);
        let mut state = self.load()?;
        change(&mut state);
        let text = toml::to_string(&state).map(|text| format!("{HEADER}{text}")).map_err(io::Error::other);
        let outdated =
            self.own.iter().chain(&self.others).filter(|path| read(path).is_ok_and(|old| old != state));
        let write = |path: &PathBuf| match &text {
            Ok(text) => write_atomically(path, text).map_err(|error| unwritable(path, &error)),
            Err(error) => Err(unwritable(path, error)),
        };
        // Try every file, even if an earlier one fails.
        outdated.map(write).fold(Ok(()), Result::and)
    }

    /// Checks that the state can be written, so that a fault could be latched now.
    pub fn check_writable(&self) -> Result<(), StateError> {
        if let Some(own) = &self.own {
            let probe = tempfile::NamedTempFile::new_in(own.with_file_name(""));
            let written = probe.and_then(|mut probe| io::Write::write_all(&mut probe, HEADER.as_bytes()));
            written.map_err(|error| unwritable(own, &error))?;
        }
        self.update(|_| ())
    }
}

fn is_absent(path: &Path) -> bool {
    path.try_exists().is_ok_and(|exists| !exists)
}

fn read(path: &Path) -> Result<BenchState, StateError> {
    if is_absent(path) {
        return Ok(BenchState::default());
    }
    BenchState::parse(&settings::read_text(path)?).map_err(|error| StateError::Damaged {
        path: path.to_owned(),
        what: error.to_string().trim_end().to_owned(),
    })
}

fn unwritable(path: &Path, cause: &io::Error) -> StateError {
    StateError::Unwritable { path: path.to_owned(), cause: cause.to_string() }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::signals::Fault;

    fn in_folder(folder: &Path, own: &str, others: &[&str]) -> StateFile {
        StateFile {
            own: Some(folder.join(own)),
            others: others.iter().map(|other| folder.join(other)).collect(),
        }
    }

    #[test]
    fn writers_do_not_lose_each_others_changes() {
        let folder = tempfile::tempdir().unwrap();
        let file = &in_folder(folder.path(), "a", &[]);
        let faults = [Fault::PoseStale, Fault::DriveAlarm, Fault::OverSpeed, Fault::EmergencyStop];
        std::thread::scope(|scope| {
            for fault in faults {
                scope.spawn(move || file.update(|state| state.faults.insert(fault)).unwrap());
            }
        });
        assert_eq!(file.load().unwrap().faults, faults.into_iter().collect());
    }

    #[test]
    fn a_fault_in_either_of_two_files_counts_until_it_is_cleared_in_both() {
        let folder = tempfile::tempdir().unwrap();
        let [a, b] = ["a", "b"].map(|own| in_folder(folder.path(), own, &[]));
        a.update(|state| state.faults.insert(Fault::EmergencyStop)).unwrap();
        b.update(|state| state.faults.insert(Fault::OverSpeed)).unwrap();
        let both = in_folder(folder.path(), "b", &["a"]);
        assert_eq!(both.load().unwrap().faults.iter().count(), 2);
        both.update(|state| state.faults = Default::default()).unwrap();
        assert!(a.load().unwrap().faults.is_empty() && b.load().unwrap().faults.is_empty());
    }

    #[test]
    fn a_damaged_file_is_never_taken_for_a_clean_bench() {
        let folder = tempfile::tempdir().unwrap();
        let file = in_folder(folder.path(), "bench.state.toml", &[]);
        for text in ["", "format = 1\nfaults = [\"pose_st", "format = 2\nfaults = []"] {
            fs::write(folder.path().join("bench.state.toml"), text).unwrap();
            assert!(file.load().unwrap_err().to_string().contains("bench.state.toml"));
            assert!(file.update(|_| ()).is_err() && file.check_writable().is_err());
        }
    }

    #[test]
    fn a_folder_that_takes_no_file_is_found_out() {
        let error = in_folder(Path::new("/proc/self"), "bench.state.toml", &[]).check_writable().unwrap_err();
        assert!(matches!(error, StateError::Unwritable { .. }), "{error}");
    }
}
