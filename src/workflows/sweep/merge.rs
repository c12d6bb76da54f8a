//! Joins a sweep's shards into exactly what one machine would have written.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::results::{FORMAT, JSON_FILE, Manifest};
use super::rows::{CSV_FILE, RowWriter};
use super::{Results, Shard, SweepError, claim, rows};
use crate::session::Folder;
use crate::settings::read_text;

/// Every shard of one sweep, once, in order.
pub struct Shards(Vec<(PathBuf, Manifest)>);

impl Shards {
    /// Takes the shards' folders in any order.
    pub fn gather(dirs: &[PathBuf]) -> Result<Self, SweepError> {
        let mut shards =
            dirs.iter().map(|dir| Ok((dir.clone(), read(dir)?))).collect::<Result<Vec<_>, SweepError>>()?;
        shards.sort_by_key(|(_, manifest)| manifest.shard.number);
        let Some((first_dir, first)) = shards.first() else {
            return Err(SweepError::Usage("no shard is given; name their folders".to_owned()));
        };
        for [(before_dir, before), (dir, manifest)] in shards.array_windows() {
            if let Some(what) = difference(first, manifest) {
                let other = first_dir.display();
                return Err(refusal(
                    dir,
                    &format!("not of the same sweep as {other}, since {what}; leave it out"),
                ));
            } else if before.shard == manifest.shard {
                let (shard, other) = (manifest.shard, before_dir.display());
                return Err(refusal(
                    dir,
                    &format!("shard {shard} is repeated, here and in {other}; give it once"),
                ));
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
            return Err(SweepError::Usage(format!(
                "{} of {count} shards are given, and these are missing: {}; add their folders",
                shards.len(),
                missing.join(", ")
            )));
        }
        Ok(Self(shards))
    }

    /// Returns the folder too.
    pub fn merge(&self, folder: &Folder) -> Result<(Results, PathBuf), SweepError> {
        let identity = &self.0[0].1.sweep;
        let dir = claim(folder, identity)?;
        let mut writer = RowWriter::create(&dir, identity)?;
        for (shard_dir, _) in &self.0 {
            writer.append(rows::read(shard_dir, identity)?)?;
        }
        Ok((Results::write(&dir, identity, Shard::WHOLE)?, dir))
    }
}

fn read(dir: &Path) -> Result<Manifest, SweepError> {
    let path = dir.join(JSON_FILE);
    if !path.is_file() {
        return Err(refusal(
            dir,
            &format!("there is no {JSON_FILE} in it; name the folder of a shard that has ended"),
        ));
    }
    let damaged = |what: String| refusal(&path, &format!("{what}; copy the shard again, or run it again"));
    let manifest: Manifest =
        serde_json::from_str(&read_text(&path)?).map_err(|error| damaged(error.to_string()))?;
    manifest.sweep.definition.validate().map_err(damaged)?;
    if manifest.format != FORMAT {
        Err(refusal(
            &path,
            &format!("its format is {}; merge it with the version that ran it", manifest.format),
        ))
    } else if !manifest.complete {
        Err(refusal(dir, &format!("shard {} was interrupted; run it again", manifest.shard)))
    } else if rows::checksum(dir)? != manifest.csv_crc32 {
        Err(refusal(
            &dir.join(CSV_FILE),
            "it has changed since it was written; copy it again, or run the shard again",
        ))
    } else {
        Ok(manifest)
    }
}

/// The first thing in which two shards' sweeps differ.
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

fn refusal(path: &Path, what: &str) -> SweepError {
    SweepError::Usage(format!("{}: {what}", path.display()))
}
