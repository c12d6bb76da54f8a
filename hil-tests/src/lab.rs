//! A scratch folder to run commands in.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

use crate::{Finished, Process, Table, binary};

/// Commands run in the folder, and relative paths are taken from it. It goes away with the test.
pub struct Lab {
    folder: TempDir,
}

impl Default for Lab {
    fn default() -> Self {
        Self::new()
    }
}

impl Lab {
    pub fn new() -> Self {
        Self { folder: TempDir::new().unwrap() }
    }

    pub fn path(&self, relative: impl AsRef<Path>) -> PathBuf {
        self.folder.path().join(relative)
    }

    pub fn write(&self, relative: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(relative);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, relative: impl AsRef<Path>) -> String {
        let path = self.path(relative);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// `tiptilt` with these arguments and none of the caller's settings, for [`Process::start`].
    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = Command::new(binary());
        for (name, _) in
            std::env::vars_os().filter(|(name, _)| name.to_string_lossy().starts_with("TIPTILT_"))
        {
            command.env_remove(name);
        }
        command.args(arguments).current_dir(self.folder.path());
        command
    }

    pub fn start(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Process {
        Process::start(self.command(arguments))
    }

    pub fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Finished {
        self.start(arguments).wait()
    }

    /// Starts `tiptilt emulate --dir FOLDER` with further arguments, and waits for `FOLDER/bench.toml`.
    pub fn emulate(&self, folder: &str, arguments: &[&str]) -> Process {
        let mut emulator = self.start([&["emulate", "--dir", folder], arguments].concat());
        emulator.wait_until("the emulator's bench file", |_| self.path(folder).join("bench.toml").exists());
        emulator
    }

    pub fn summary(&self, run: impl AsRef<Path>) -> Value {
        serde_json::from_str(&self.read(run.as_ref().join("summary.json"))).unwrap()
    }

    /// What `tiptilt export` makes of a run.
    pub fn export(&self, run: &str) -> Table {
        Table::parse(&self.run(["export", run, "--csv", "-"]).expect_code(0).stdout)
    }
}
