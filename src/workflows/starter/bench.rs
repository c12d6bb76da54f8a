//! The reference bench, adapted to the user's description of theirs.

use serde_json::{Value, json};

use crate::report::number::rounded;
use crate::settings::{self, Bench, BuiltIn, Draft, SettingsError, Sources};
use crate::signals::PlantKind;

/// The furthest that the tether's end may be from the centre, as a fraction of the floater's reach.
const END_SHARE: f64 = 0.57;
/// The lag assumed per metre of a table's length, as an upper bound until it is measured.
const LAG_S_M: f64 = 0.3;

/// What is known of a bench before commissioning. Anything omitted is taken from the reference bench.
#[derive(Debug, Default, PartialEq)]
pub struct Outline {
    pub size_m: Option<[f64; 2]>,
    pub mass_kg: Option<f64>,
    pub lag_s: Option<f64>,
    pub lacks_tether: bool,
}

impl Outline {
    /// The bench file's text, and the bench that the scenarios must fit. They differ only if the lag is
    /// unknown, when the scenarios assume a long one.
    pub fn bench(&self) -> Result<(String, Bench), SettingsError> {
        let changes = self.changes(&load(&[])?);
        let mut bench = load(&changes)?;
        if self.lag_s.is_none() {
            bench.table.lag_s =
                bench.table.lag_s.max(LAG_S_M * bench.table.size_m[0].max(bench.table.size_m[1]));
        }
        let mut text = BuiltIn::BENCHES.text("reference").unwrap_or_default().to_owned();
        if !changes.is_empty() {
            text = text.replacen("# The reference bench.", "# Adapted from the reference bench.", 1);
        }
        let draft = Draft::parse(&text).and_then(|mut draft| {
            changes.iter().try_for_each(|(key, value)| draft.set(key, value))?;
            Ok(draft.to_string())
        });
        Ok((draft.map_err(|problem| problem.at("the reference bench"))?, bench))
    }

    fn changes(&self, reference: &Bench) -> Vec<(&'static str, Value)> {
        let mut changes = Vec::new();
        if let Some(size_m) = self.size_m {
            // The anchor keeps its distance from the table's edge.
            let (anchor_m, tether_m) = (reference.tether.anchor_m[0], reference.tether.length_m);
            let end_m =
                (anchor_m + tether_m).min(END_SHARE * (size_m[0] - reference.floater.diameter_m) / 2.0);
            let anchor_m = rounded(anchor_m - (size_m[0] - reference.table.size_m[0]) / 2.0, 3);
            changes.extend([
                ("table.size_m", json!(size_m)),
                ("tether.anchor_m", json!([anchor_m, 0.0])),
                ("tether.length_m", json!(rounded(end_m - anchor_m, 3))),
                ("spool.capacity_m", json!(reference.spool.capacity_m.max((size_m[0] - anchor_m).ceil()))),
            ]);
        }
        changes.extend(self.mass_kg.map(|mass_kg| ("floater.mass_kg", json!(mass_kg))));
        changes.extend(self.lag_s.map(|lag_s| ("table.lag_s", json!(lag_s))));
        changes.extend(self.lacks_tether.then(|| ("tether.attached", json!(false))));
        changes
    }
}

fn load(changes: &[(&str, Value)]) -> Result<Bench, SettingsError> {
    let overrides = changes.iter().map(|(key, value)| format!("{key}={value}")).collect();
    Ok(settings::load(&Sources { overrides, ..Sources::default() }, PlantKind::Twin)?.settings.bench)
}
