//! The result of a calibration.

use serde::Serialize;
use serde_json::{Map, Value, json};

/// A calibration's result that has passed its sanity checks.
#[derive(Debug, Default, Serialize)]
pub struct Calibration {
    pub changes: Vec<Change>,
    /// The measurements, under names that end in their unit.
    pub figures: Map<String, Value>,
    /// The figures in words, and what to do about them.
    pub notes: Vec<String>,
    /// The file name and the HTML of a plot to save in the run's folder.
    #[serde(skip)]
    pub(super) page: Option<(&'static str, String)>,
}

/// A new value for one key of the bench file.
#[derive(Debug, Serialize)]
pub struct Change {
    pub key: String,
    /// The previous value, or null if there was none.
    pub old: Value,
    pub new: Value,
}

impl Calibration {
    pub(super) fn change(&mut self, key: impl Into<String>, old: impl Serialize, new: impl Serialize) {
        self.changes.push(Change { key: key.into(), old: json!(old), new: json!(new) });
    }

    pub(super) fn figure(&mut self, name: impl Into<String>, value: impl Serialize) {
        self.figures.insert(name.into(), json!(value));
    }
}
