//! What suites and sweeps share: many runs in parallel, with their results in one folder.

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::recording::RecordingError;
use crate::session::{Folder, SessionError};
use crate::signals::PlantKind;

/// A thread pool for runs on the twin.
pub struct Batch(ThreadPool);

impl Batch {
    /// Creates the pool. The default is one thread for each processor that this process may use.
    pub fn new(threads: Option<usize>) -> Result<Self, SessionError> {
        let threads = threads.or(std::thread::available_parallelism().ok().map(NonZero::get)).unwrap_or(1);
        // Use the same stack size as the main thread, on which a single run executes.
        let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20);
        Ok(Self(builder.build().map_err(std::io::Error::other)?))
    }

    pub fn threads(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Applies `work` to the items in parallel, and returns the results in the items' order.
    pub fn map<T: Sync, R: Send>(&self, items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
        self.0.install(|| items.par_iter().with_max_len(1).map(&work).collect())
    }
}

impl Folder {
    /// Creates a folder for the results of many runs. It must not already hold any of `files`.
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
