//! The files in a suite's folder.

use std::path::Path;

use super::results::SuiteResults;
use super::{junit, page};
use crate::recording::RecordingError;
use crate::session::report::{write_file, write_json};

pub const INDEX_FILE: &str = "index.html";
const JSON_FILE: &str = "suite.json";
const JUNIT_FILE: &str = "junit.xml";
pub const FILES: [&str; 3] = [INDEX_FILE, JSON_FILE, JUNIT_FILE];

impl SuiteResults {
    /// Writes all the files. Each is attempted even if another fails.
    pub fn save(&self, dir: &Path) -> Result<(), RecordingError> {
        write_json(&dir.join(JSON_FILE), self)
            .and(write_file(&dir.join(JUNIT_FILE), &self.junit(dir)))
            .and(write_file(&dir.join(INDEX_FILE), &page::index(self)))
    }

    pub fn junit(&self, dir: &Path) -> String {
        junit::render(self, dir)
    }
}
