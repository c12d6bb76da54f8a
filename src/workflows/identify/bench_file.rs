//! Writes a fit's results into a bench file.

use std::path::Path;

use serde_json::{Value, json};

use super::identification::Identification;
use crate::plants::twin::reduced::Parameter;
use crate::report::number::significant;
use crate::settings::{
    Bench, BuiltIn, CameraMount, Draft, Flatness, Problem, SettingsError, Table, read_text,
};

/// The number of significant digits written, which is more than any fit determines.
const DIGITS: usize = 6;

/// A draft of the file or built-in bench at `source`, to be saved as `destination`.
pub fn draft_from(source: &Path, destination: &Path) -> Result<Draft, SettingsError> {
    let built_in = BuiltIn::BENCHES.named_by(source);
    let text = built_in.map_or_else(|| read_text(source), |text| Ok(text.to_owned()))?;
    let mut draft = Draft::parse(&text).map_err(|problem| problem.at(source.display()))?;
    let folder = |path| Some(std::path::absolute(path).ok()?.parent()?.to_owned());
    if let Some(home) = folder(source).filter(|home| Some(home) != folder(destination).as_ref()) {
        draft.move_from(&home);
    }
    Ok(draft)
}

/// A draft with every setting of a bench, for use when its file is not available.
pub fn draft_of(bench: &Bench) -> Result<Draft, Problem> {
    let text =
        toml::to_string(bench).map_err(|error| Problem::new("", error.to_string(), "give --bench FILE"))?;
    let mut draft =
        Draft::parse(&format!("# The bench of a recording, with whatever its scenario changed.\n\n{text}"))?;
    let (table, camera) = (&bench.table, &bench.camera.model);
    let absent_defects = [
        ("table.gain", table.gain == Table::ideal_gain()),
        ("table.backlash_deg", table.backlash_deg == 0.0),
        ("table.flatness", table.flatness == Flatness::default()),
        ("floater.drag_per_s", bench.floater.drag_per_s == 0.0),
        ("camera.fixed_to", camera.fixed_to == CameraMount::Table),
        ("camera.marker_height_m", camera.marker_height_m == 0.0),
    ];
    absent_defects.iter().filter(|(_, is_absent)| *is_absent).for_each(|(key, _)| draft.remove(key));
    Ok(draft)
}

impl Identification {
    /// Sets every parameter that was determined.
    pub fn write_into(&self, draft: &mut Draft) -> Result<(), Problem> {
        let fitted = json!(self.bench);
        for key in self.parameters.iter().filter_map(|estimate| estimate.value.and(estimate.key)) {
            let whole = key.split_once('[').map_or(key, |(list, _)| list);
            let value = whole.split('.').fold(&fitted, |table, name| &table[name]);
            draft.set(whole, &rounded(value))?;
            // If `[twin]` overrides a fitted key, that override is removed.
            draft.remove(&format!("twin.{whole}"));
        }
        if self
            .parameters
            .iter()
            .any(|estimate| estimate.parameter == Parameter::MarkerHeight && estimate.value.is_some())
        {
            draft.set("camera.fixed_to", &json!(self.bench.camera.model.fixed_to))?;
            draft.remove("twin.camera.fixed_to");
        }
        Ok(())
    }
}

fn rounded(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(rounded).collect(),
        single => significant(single.as_f64().unwrap_or_default(), DIGITS).into(),
    }
}
