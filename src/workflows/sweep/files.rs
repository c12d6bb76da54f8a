//! A sweep's folder, and the files in it.

use std::path::{Path, PathBuf};

use super::definition::SweepIdentity;
use super::page;
use super::results::SweepResults;
use super::rows::CSV_FILE;
use super::shard::Shard;
use crate::recording::{REPORT_FILE, RecordingError};
use crate::session::Folder;
use crate::session::report::{write_file, write_json};
use crate::signals::PlantKind;

pub const JSON_FILE: &str = "sweep.json";

/// Creates the folder, unless that would overwrite any results.
pub fn claim(folder: &Folder, identity: &SweepIdentity) -> Result<PathBuf, RecordingError> {
    folder.claim_for(
        &format!("sweep-{}", identity.name),
        PlantKind::Twin,
        &[JSON_FILE, CSV_FILE, REPORT_FILE],
    )
}

/// Computes the results from the folder's CSV file, and writes the JSON and the report beside it.
pub fn write_results(
    dir: &Path,
    identity: &SweepIdentity,
    shard: Shard,
) -> Result<SweepResults, RecordingError> {
    let results = SweepResults::from_rows(dir, identity, shard)?;
    write_file(&dir.join(REPORT_FILE), &page::report(&results))?;
    write_json(&dir.join(JSON_FILE), &results)?;
    Ok(results)
}
