//! What a suite and a sweep share: many runs, side by side, into one folder.

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::recording::RecordingError;
use crate::session::{Folder, SessionError};
use crate::signals::PlantKind;

/// Threads for runs on the twin.
pub struct Batch(ThreadPool);

impl Batch {
    /// The default is one thread for each processor that this process may use.
    pub fn new(threads: Option<usize>) -> Result<Self, SessionError> {
        let threads = threads.or(std::thread::available_parallelism().ok().map(NonZero::get)).unwrap_or(1);
        // As much as the main thread has, on which a single run plays.
        let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20);
        Ok(Self(builder.build().map_err(std::io::Error::other)?))
    }

    pub fn threads(&self) -> usize {
        self.0.current_num_threads()
    }

    /// The results are in the order of the items.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.0.install(|| items.par_iter().with_max_len(1).map(&work).collect())
    }
}

impl Folder {
    /// Makes a folder for many runs' results. It must not hold any of `files`.
    pub(super) fn claim_for(
        &self,
        name: &str,
        plant: PlantKind,
        files: &[&str],
    ) -> Result<PathBuf, RecordingError> {
        let dir = self.claim(name, plant)?;
        if files.iter().any(|file| dir.join(file).exists()) {
            return Err(RecordingError::Exists(dir));
        }
        fs::create_dir_all(&dir).map_err(|error| RecordingError::write(&dir, error))?;
        Ok(dir)
    }
}
