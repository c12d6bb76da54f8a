//! Joins a sweep's shards into exactly what one machine would have written.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::files::{JSON_FILE, claim, write_results};
use super::results::{FORMAT, Manifest, SweepResults};
use super::rows::{self, CSV_FILE, RowWriter};
use super::shard::Shard;
use crate::recording::RecordingError;
use crate::session::Folder;
use crate::settings::{SettingsError, read_text};

/// Why shards cannot be merged.
#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("no shard is given; name their folders")]
    NoShards,
    #[error("{dir}: not of the same sweep as {other}, since {difference}; leave it out")]
    OtherSweep { dir: PathBuf, other: PathBuf, difference: String },
    #[error("{dir}: shard {shard} is repeated, here and in {other}; give it once")]
    Repeated { dir: PathBuf, other: PathBuf, shard: Shard },
    #[error("{given} of {count} shards are given, and these are missing: {}; add their folders", missing.join(", "))]
    Missing { given: usize, count: u64, missing: Vec<String> },
    #[error("{0}: there is no {JSON_FILE} in it; name the folder of a shard that has ended")]
    NotAShard(PathBuf),
    #[error("{0}: {1}; copy the shard again, or run it again")]
    Damaged(PathBuf, Box<dyn std::error::Error>),
    #[error("{0}: its format is {1}; merge it with the version that ran it")]
    OtherFormat(PathBuf, u32),
    #[error("{0}: shard {1} was interrupted; run it again")]
    Interrupted(PathBuf, Shard),
    #[error("{0}: it has changed since it was written; copy it again, or run the shard again")]
    Edited(PathBuf),
    #[error(transparent)]
    Unreadable(#[from] SettingsError),
    #[error(transparent)]
    Recording(#[from] RecordingError),
}

/// The complete set of a sweep's shards, in order.
pub struct Shards(Vec<(PathBuf, Manifest)>);

impl Shards {
    /// Reads and checks the shards' folders, which may be given in any order.
    pub fn gather(dirs: &[PathBuf]) -> Result<Self, MergeError> {
        let mut shards =
            dirs.iter().map(|dir| Ok((dir.clone(), read(dir)?))).collect::<Result<Vec<_>, MergeError>>()?;
        shards.sort_by_key(|(_, manifest)| manifest.shard.number);
        let (first_dir, first) = shards.first().ok_or(MergeError::NoShards)?;
        for [(before_dir, before), (dir, manifest)] in shards.array_windows() {
            let (dir, shard) = (dir.clone(), manifest.shard);
            if let Some(difference) = difference(first, manifest) {
                return Err(MergeError::OtherSweep { dir, other: first_dir.clone(), difference });
            } else if before.shard == shard {
                return Err(MergeError::Repeated { dir, other: before_dir.clone(), shard });
            }
        }
        let count = first.shard.count;
        let is_missing =
            |number: &u64| shards.binary_search_by_key(number, |(_, has)| has.shard.number).is_err();
        let missing: Vec<_> = (1..=count)
            .filter(is_missing)
            .take(20)
            .map(|number| Shard { number, count }.to_string())
            .collect();
        if !missing.is_empty() {
            return Err(MergeError::Missing { given: shards.len(), count, missing });
        }
        Ok(Self(shards))
    }

    /// Writes the whole sweep, and returns its results and its folder.
    pub fn merge(&self, folder: &Folder) -> Result<(SweepResults, PathBuf), MergeError> {
        let identity = &self.0[0].1.sweep;
        let dir = claim(folder, identity)?;
        let mut writer = RowWriter::create(&dir, identity)?;
        for (shard_dir, _) in &self.0 {
            writer.append(rows::read(shard_dir, identity)?)?;
        }
        Ok((write_results(&dir, identity, Shard::WHOLE)?, dir))
    }
}

fn read(dir: &Path) -> Result<Manifest, MergeError> {
    let path = dir.join(JSON_FILE);
    if !path.is_file() {
        return Err(MergeError::NotAShard(dir.to_owned()));
    }
    let damaged = |error| MergeError::Damaged(path.clone(), error);
    let manifest: Manifest =
        serde_json::from_str(&read_text(&path)?).map_err(|error| damaged(error.into()))?;
    manifest.sweep.definition.validate().map_err(|error| damaged(error.into()))?;
    if manifest.format != FORMAT {
        Err(MergeError::OtherFormat(path, manifest.format))
    } else if !manifest.complete {
        Err(MergeError::Interrupted(dir.to_owned(), manifest.shard))
    } else if rows::checksum(dir)? != manifest.csv_crc32 {
        Err(MergeError::Edited(dir.join(CSV_FILE)))
    } else {
        Ok(manifest)
    }
}

/// The first difference between two shards' sweeps, if any.
fn difference(ours: &Manifest, theirs: &Manifest) -> Option<String> {
    let fields = |manifest: &Manifest| {
        let mut all = serde_json::json!(manifest.sweep.definition);
        all["count of shards"] = manifest.shard.count.into();
        all["version"] = manifest.sweep.version.as_str().into();
        all["hash of the files' settings"] = manifest.sweep.settings_hash.as_str().into();
        all
    };
    let (ours, theirs): (Value, Value) = (fields(ours), fields(theirs));
    let (name, value) = ours.as_object()?.iter().find(|(name, value)| theirs[name] != **value)?;
    Some(format!("its {name} is {} and not {value}", theirs[name]))
}
