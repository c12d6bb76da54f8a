//! Finds the scenarios among files and folders, and tells a broken one from a file of another kind.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use crate::recording::RECORDING_FILE;
use crate::settings::{BuiltIn, Document, Layers, SettingsError, nearest, read_text};
use crate::signals::PlantKind;

/// No other kind of file has one of these at its top level, in the singular or the plural.
const TELLING_KEYS: [&str; 5] = ["step", "check", "fault", "tag", "plant"];

/// A scenario, with as much of it as choosing takes.
#[derive(Debug, Clone, Default, serde::Deserialize)]
#[serde(default)]
pub struct Entry {
    /// Or a built-in name.
    #[serde(skip)]
    pub path: PathBuf,
    pub name: String,
    pub description: Option<String>,
    pub tags: Vec<String>,
    plants: Vec<PlantKind>,
}

impl Entry {
    pub fn runs_on(&self, plant: PlantKind) -> bool {
        self.plants.is_empty() || self.plants.contains(&plant)
    }

    /// The error, with this file's name even if the key at fault is in another.
    pub fn blame(&self, error: impl Display) -> String {
        let (path, error) = (self.path.display().to_string(), error.to_string());
        if error.starts_with(&path) { error } else { format!("{path}: {error}") }
    }
}

#[derive(Debug, Default)]
pub struct Found {
    /// In the order of the paths, and of the names within each folder. Each file comes once.
    pub scenarios: Vec<Entry>,
    /// Each with what it is instead.
    pub passed_over: Vec<(PathBuf, &'static str)>,
    pub errors: Vec<String>,
    seen: HashSet<PathBuf>,
}

/// Each path is a file, a folder to search with those below it, or a built-in name.
pub fn discover(paths: &[PathBuf], bench: &Layers) -> Found {
    let mut found = Found::default();
    paths.iter().for_each(|path| found.visit(path, bench, true));
    found
}

impl Found {
    fn visit(&mut self, path: &Path, bench: &Layers, is_named: bool) {
        if !self.seen.insert(path.canonicalize().unwrap_or_else(|_| path.to_owned())) {
            return;
        }
        if path.is_dir() {
            return self.search(path, bench);
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // A file that was named may be a scenario whatever its extension, but need not be.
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
            Err(error) => self.errors.push(error.to_string()),
        }
    }

    fn search(&mut self, folder: &Path, bench: &Layers) {
        let listed = fs::read_dir(folder)
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
        let mut paths = match listed {
            Ok(paths) => paths,
            Err(error) => {
                return self.errors.push(format!("{}: {error}; check its permissions", folder.display()));
            }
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

/// `None` for valid TOML of another kind.
fn read(path: &Path, bench: &Layers) -> Result<Option<Entry>, SettingsError> {
    let checked = bench.with_scenario(path).map(drop);
    let text = match BuiltIn::SCENARIOS.named_by(path) {
        Some(text) => Some(text.to_owned()),
        None => read_text(path).ok(),
    };
    let Some(table) = text.and_then(|text| text.parse::<toml::Table>().ok()) else {
        checked?;
        return Ok(None);
    };
    // A drive profile has a name too, but is not made of settings.
    let is_labelled = checked.is_ok() && (table.contains_key("name") || table.contains_key("description"));
    if !is_labelled && !table.keys().any(|key| is_telling(key)) && !has_misplaced_duration(&table) {
        return Ok(None);
    }
    checked?;
    let mut entry: Entry = table.try_into().unwrap_or_default();
    if entry.name.is_empty() {
        entry.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(Some(Entry { path: path.to_owned(), ..entry }))
}

/// Slips count too, so that a misspelt scenario is an error and not a file of another kind.
fn is_telling(key: &str) -> bool {
    TELLING_KEYS.contains(&key.to_lowercase().trim_end_matches('s')) || nearest(key, ["duration_s"]).is_some()
}

/// As when everything was written under a heading such as `[scenario]`.
fn has_misplaced_duration(table: &toml::Table) -> bool {
    table.values().any(|section| section.get("duration_s").is_some())
}
