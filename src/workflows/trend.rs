//! Many stored runs as one table, with a row per run.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::{Map, Value, json};

use crate::recording::{RECORDING_FILE, RecordingError, SUMMARY_FILE, as_text};
use crate::session::report::ReopenedRun;
use crate::session::verdict::Summary;

/// The columns that every table begins with. All but the first are fields of a summary.
const FIXED: [&str; 10] = [
    "run",
    "started_at",
    "scenario",
    "plant",
    "outcome",
    "reason",
    "seed",
    "version",
    "settings_hash",
    "elapsed_s",
];
/// The prefixes of the other columns' names, in order.
const GROUPS: [&str; 4] = ["label.", "check.", "passed.", "metric."];

/// The runs under a folder, oldest first.
#[derive(Debug, Default)]
pub struct Trend {
    /// Each run's cells by column.
    pub rows: Vec<Map<String, Value>>,
    /// The runs and folders that could not be read.
    pub unreadable: Vec<RecordingError>,
}

impl Trend {
    pub fn of(dir: &Path, scenario: Option<&str>) -> Result<Self, RecordingError> {
        fs::read_dir(dir).map_err(|error| RecordingError::read(dir, error))?;
        let (mut runs, mut unreadable, mut folders) = (Vec::new(), Vec::new(), vec![dir.to_owned()]);
        while let Some(folder) = folders.pop() {
            match subfolders(&folder).and_then(|below| Ok((below, summary_in(&folder)?))) {
                Ok((below, summary)) => {
                    folders.extend(below);
                    runs.extend(summary.map(|summary| (folder, summary)));
                }
                Err(error) => unreadable.push(error),
            }
        }
        runs.retain(|(_, summary)| scenario.is_none_or(|name| summary.scenario == name));
        runs.sort_by(|a, b| (&a.1.started_at, &a.0).cmp(&(&b.1.started_at, &b.0)));
        Ok(Self { rows: runs.iter().map(|(folder, summary)| row(folder, summary)).collect(), unreadable })
    }

    pub fn columns(&self) -> Vec<&str> {
        let mut columns = FIXED.to_vec();
        for group in GROUPS {
            for name in self.rows.iter().flat_map(Map::keys).filter(|name| name.starts_with(group)) {
                if !columns.contains(&name.as_str()) {
                    columns.push(name);
                }
            }
        }
        columns
    }

    pub fn write_csv(&self, out: impl io::Write) -> io::Result<()> {
        let (mut writer, columns) = (csv::Writer::from_writer(out), self.columns());
        writer.write_record(&columns)?;
        for row in &self.rows {
            writer.write_record(columns.iter().map(|column| match row.get(*column) {
                None | Some(Value::Null) => String::new(),
                Some(Value::String(text)) => as_text(text),
                Some(other) => other.to_string(),
            }))?;
        }
        writer.flush()
    }
}

/// A folder's subfolders. Symbolic links are not followed, because they may form a cycle or list a run twice.
fn subfolders(folder: &Path) -> Result<Vec<PathBuf>, RecordingError> {
    let entries = fs::read_dir(folder).map_err(|error| RecordingError::read(folder, error))?.flatten();
    Ok(entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
        .collect())
}

/// The summary of the run in a folder, if it holds one. A run without a summary, as after `kill -9`, is
/// judged from its recording.
fn summary_in(folder: &Path) -> Result<Option<Summary>, RecordingError> {
    let path = folder.join(SUMMARY_FILE);
    match fs::read(&path) {
        Ok(json) => serde_json::from_slice(&json).map(Some).map_err(|error| {
            RecordingError::content(
                &path,
                format!("is no run's summary ({error}); remove it, and `tiptilt report` writes it again"),
            )
        }),
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(RecordingError::read(&path, error)),
        Err(_) if folder.join(RECORDING_FILE).exists() => Ok(Some(ReopenedRun::of(folder, &|_| {})?.summary)),
        Err(_) => Ok(None),
    }
}

fn row(folder: &Path, summary: &Summary) -> Map<String, Value> {
    let fields = json!(summary);
    let mut row: Map<_, _> = FIXED.iter().map(|name| ((*name).to_owned(), fields[name].clone())).collect();
    row.insert("run".to_owned(), folder.display().to_string().into());
    row.extend(summary.labels.iter().map(|(key, value)| (format!("label.{key}"), json!(value))));
    for (name, check) in told_apart(summary.checks.iter().map(|check| &check.name)).zip(&summary.checks) {
        row.insert(format!("check.{name}"), json!(check.value));
        row.insert(format!("passed.{name}"), json!(check.judged.then_some(check.passed)));
    }
    for (name, metric) in told_apart(summary.metrics.iter().map(|metric| &metric.name)).zip(&summary.metrics)
    {
        row.insert(format!("metric.{name}"), json!(metric.value));
    }
    row
}

/// The names, made unique by numbering each repeat.
fn told_apart<'a>(names: impl Iterator<Item = &'a String>) -> impl Iterator<Item = String> {
    let mut counts = BTreeMap::new();
    names.map(move |name| match *counts.entry(name).and_modify(|count| *count += 1).or_insert(1) {
        1 => name.clone(),
        count => format!("{name} ({count})"),
    })
}
