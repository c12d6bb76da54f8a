//! A file beside the bench file that tells other commands which daemon holds the bench.

use std::fs;
use std::path::{Path, PathBuf};

use crate::settings::write_atomically;

/// The file with the daemon's URL, which is removed when this is dropped.
pub struct UrlFile(PathBuf);

impl UrlFile {
    pub fn create(bench_path: &Path, url: &str) -> Self {
        let path = path_for(bench_path);
        if let Err(error) = write_atomically(&path, url) {
            tracing::warn!(
                "cannot write {}, so `run` and `level` will find the bench busy: {error}",
                path.display()
            );
        }
        Self(path)
    }
}

impl Drop for UrlFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// The URL of the daemon that last held the bench. It may be stale, because a killed daemon leaves its file
/// behind.
pub fn read(bench_path: &Path) -> Option<String> {
    Some(fs::read_to_string(path_for(bench_path)).ok()?.trim().to_owned())
}

/// The bench file's canonical path, by which the daemon and its clients recognise the same bench.
pub fn identity(bench_path: &Path) -> String {
    bench_path.canonicalize().unwrap_or_else(|_| bench_path.to_owned()).display().to_string()
}

fn path_for(bench_path: &Path) -> PathBuf {
    Path::new(&identity(bench_path)).with_extension("daemon")
}
