//! Finds the scenarios among files and folders, and distinguishes a broken one from a file of another kind.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::recording::RECORDING_FILE;
use crate::session::SessionError;
use crate::settings::{BuiltIn, Check, Document, Layers, SettingsError, nearest, read_text};
use crate::signals::PlantKind;

/// Top-level keys that only a scenario has, in the singular or the plural.
const SCENARIO_KEYS: [&str; 6] = ["step", "check", "metric", "fault", "tag", "plant"];

/// A scenario file, with the fields that filters select by.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default)]
pub struct ScenarioFile {
    /// The file's path, or a built-in name.
    #[serde(skip)]
    pub path: PathBuf,
    pub name: String,
    /// The scenario's name, with its file if another scenario of the suite has the same name.
    #[serde(skip)]
    pub title: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
    plants: Vec<PlantKind>,
    /// The checks as written in the file. Planning replaces them with those of the merged settings.
    #[serde(rename = "check")]
    pub(super) checks: Vec<Check>,
}

impl ScenarioFile {
    pub fn runs_on(&self, plant: PlantKind) -> bool {
        self.plants.is_empty() || self.plants.contains(&plant)
    }

    /// The IDs of the requirements that the checks name.
    pub fn requirements(&self) -> Vec<String> {
        let ids: BTreeSet<_> = self.checks.iter().flat_map(Check::requirements).collect();
        ids.into_iter().collect()
    }

    /// Adds this file's name to an error, even if the offending key is in another file.
    pub fn locate(&self, error: SessionError) -> ScenarioError {
        match error {
            SessionError::Settings(error) if error.place.starts_with(&*self.path.to_string_lossy()) => {
                error.into()
            }
            error => ScenarioError::Refused(self.path.clone(), error),
        }
    }
}

/// Why a scenario cannot be part of a suite.
#[derive(Debug, thiserror::Error)]
pub enum ScenarioError {
    #[error("{0}: {1}; check its permissions")]
    UnreadableFolder(PathBuf, io::Error),
    #[error(transparent)]
    Invalid(#[from] SettingsError),
    #[error("{0}: {1}")]
    Refused(PathBuf, SessionError),
}

/// What a search for scenarios found.
#[derive(Debug, Default)]
pub struct Discovery {
    /// The scenarios, in the order of the paths and then of the names within each folder. No file appears
    /// twice.
    pub scenarios: Vec<ScenarioFile>,
    /// The files that are not scenarios, each with what it is instead.
    pub passed_over: Vec<(PathBuf, &'static str)>,
    pub errors: Vec<ScenarioError>,
    seen: HashSet<PathBuf>,
}

/// Finds scenarios. Each path is a file, a folder to search recursively, or a built-in name.
pub fn discover(paths: &[PathBuf], bench: &Layers) -> Discovery {
    let mut found = Discovery::default();
    paths.iter().for_each(|path| found.visit(path, bench, true));
    found
}

impl Discovery {
    fn visit(&mut self, path: &Path, bench: &Layers, is_named: bool) {
        if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            return;
        }
        if path.is_dir() {
            return self.search(path, bench);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // A file that was named explicitly may be a scenario whatever its extension.
        let is_candidate =
            name.ends_with(".toml") || is_named && (!path.exists() || Document::read(path).is_ok());
        if name.ends_with(".state.toml") {
            return self.passed_over.push((path.to_owned(), "a bench's state"));
        } else if !is_candidate || path.exists() && !path.is_file() {
            return self.passed_over.push((path.to_owned(), "not a TOML file"));
        }
        match read(path, bench) {
            Ok(Some(entry)) => self.scenarios.push(entry),
            Ok(None) => self.passed_over.push((path.to_owned(), "no duration_s, [[step]] or [[check]]")),
            Err(error) => self.errors.push(error.into()),
        }
    }

    fn search(&mut self, folder: &Path, bench: &Layers) {
        let listed = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
        let mut paths = match listed {
            Ok(paths) => paths,
            Err(error) => return self.errors.push(ScenarioError::UnreadableFolder(folder.to_owned(), error)),
        };
        paths.sort();
        for path in paths {
            if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".")) {
                self.passed_over.push((path, "hidden"));
            } else if path.join(RECORDING_FILE).is_file() && !holds_toml(&path) {
                self.passed_over.push((path, "a run's folder"));
            } else {
                self.visit(&path, bench, false);
            }
        }
    }
}

fn holds_toml(folder: &Path) -> bool {
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|end| end.eq_ignore_ascii_case("toml")))
}

/// Reads a scenario. `None` for valid TOML of another kind.
fn read(path: &Path, bench: &Layers) -> Result<Option<ScenarioFile>, SettingsError> {
    let checked = bench.with_scenario(path).map(drop);
    let text = match BuiltIn::SCENARIOS.named_by(path) {
        Some(text) => Some(text.to_owned()),
        None => read_text(path).ok(),
    };
    let Some(table) = text.and_then(|text| text.parse::<toml::Table>().ok()) else {
        checked?;
        return Ok(None);
    };
    // A drive profile also has a name, but does not load as settings.
    let is_labelled = checked.is_ok() && (table.contains_key("name") || table.contains_key("description"));
    if !is_labelled && !table.keys().any(|key| is_scenario_key(key)) && !has_misplaced_duration(&table) {
        return Ok(None);
    }
    checked?;
    let mut entry: ScenarioFile = table.try_into().unwrap_or_default();
    if entry.name.is_empty() {
        entry.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(Some(ScenarioFile { path: path.to_owned(), ..entry }))
}

/// Whether only a scenario has this key. Near misses count, so that a misspelt scenario is an error.
fn is_scenario_key(key: &str) -> bool {
    SCENARIO_KEYS.contains(&key.to_lowercase().trim_end_matches('s'))
        || nearest(key, ["duration_s"]).is_some()
}

/// Whether `duration_s` is under a heading such as `[scenario]`.
fn has_misplaced_duration(table: &toml::Table) -> bool {
    table.values().any(|section| section.get("duration_s").is_some())
}
