//! Which column of a CSV file holds which signal, and in what unit.

use std::collections::BTreeMap;
use std::f64::consts::PI;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::cells::Decimal;
use crate::settings::{Document, Problem, SettingsError, signal_named};
use crate::signals::{Signal, SignalTable};

/// A unit, the unit of ours that it converts to, and the factor.
const UNITS: &[(&str, &str, f64)] = &[
    ("s", "s", 1.0),
    ("ms", "s", 1e-3),
    ("us", "s", 1e-6),
    ("ns", "s", 1e-9),
    ("min", "s", 60.0),
    ("m", "m", 1.0),
    ("cm", "m", 1e-2),
    ("mm", "m", 1e-3),
    ("um", "m", 1e-6),
    ("in", "m", 0.0254),
    ("m/s", "m/s", 1.0),
    ("cm/s", "m/s", 1e-2),
    ("mm/s", "m/s", 1e-3),
    ("N", "N", 1.0),
    ("mN", "N", 1e-3),
    ("gf", "N", 9.806_65e-3),
    ("kgf", "N", 9.806_65),
    ("lbf", "N", 4.448_221_615_260_5),
    ("deg", "°", 1.0),
    ("rad", "°", 180.0 / PI),
];

/// How to read another tool's CSV log.
#[derive(Deserialize, JsonSchema)]
struct MappingFile {
    /// The decimal mark, for a file whose numbers do not show it.
    decimal: Option<Decimal>,
    /// By the name of our signal. `t_s` is needed.
    columns: BTreeMap<String, ColumnEntry>,
}

/// The signal is the cell in `unit`, times `scale`, plus `offset`.
#[derive(Deserialize, JsonSchema)]
struct ColumnEntry {
    /// Its heading.
    column: String,
    /// The default is the signal's own.
    unit: Option<String>,
    scale: Option<f64>,
    /// In the signal's unit.
    offset: Option<f64>,
}

#[derive(Debug, Clone)]
pub struct Column {
    pub signal: Signal,
    pub heading: String,
    /// Of its cells.
    pub unit: String,
    pub factor: f64,
    pub offset: f64,
}

#[derive(Debug, Clone)]
pub struct Mapping {
    /// The file that it came from. A built-in one has none, and needs only some of its columns.
    pub(super) source: Option<String>,
    pub(super) decimal: Option<Decimal>,
    pub(super) columns: Vec<Column>,
}

impl Mapping {
    /// The file may name any of the `known` signals.
    pub fn read(path: &Path, known: &SignalTable) -> Result<Self, SettingsError> {
        let document = Document::read(path)?;
        let file: MappingFile = document.to()?;
        let columns: Result<Vec<_>, _> =
            file.columns.into_iter().map(|(name, entry)| entry.resolve(&name, known)).collect();
        let columns = columns.map_err(|problem| document.locate(problem))?;
        if columns.len() < 2 || !columns.iter().any(|column| column.signal == Signal::Time) {
            let remedy = "map it and a signal, as in t_s = { column = \"time\", unit = \"ms\" }";
            return Err(document.locate(Problem::new("columns", "needs t_s and at least one more", remedy)));
        }
        Ok(Self { source: Some(path.display().to_string()), decimal: file.decimal, columns })
    }

    /// Our own export, and the log of the published game-engine twin, which is left-handed with y up.
    pub(super) fn built_in(wanted: &[Signal]) -> [Self; 2] {
        let column = |(signal, heading, factor): (Signal, &str, f64)| Column {
            signal,
            heading: heading.to_owned(),
            unit: signal.unit().to_owned(),
            factor,
            offset: 0.0,
        };
        let added = wanted.iter().filter(|signal| !Signal::BUILT_IN.contains(signal));
        let numeric = Signal::BUILT_IN
            .iter()
            .chain(added)
            .filter(|signal| !matches!(**signal, Signal::State | Signal::Mode));
        let own = numeric.map(|signal| column((*signal, signal.name(), 1.0))).collect();
        let game = [
            (Signal::Time, "Time", 1.0),
            (Signal::X, "PosZ", 1.0),
            (Signal::Y, "PosX", -1.0),
            (Signal::Tension, "Tension", 1.0),
        ];
        [own, game.map(column).into()].map(|columns| Self { source: None, decimal: None, columns })
    }
}

impl ColumnEntry {
    fn resolve(self, name: &str, known: &SignalTable) -> Result<Column, Problem> {
        let key = format!("columns.{name}");
        let signal = signal_named(known, &key, name)?;
        let fitting = || UNITS.iter().filter(|(_, ours, _)| *ours == signal.unit());
        let factor = self.unit.as_ref().map_or(Ok(1.0), |unit| {
            fitting()
                .find(|(known, ..)| *known == unit.replace('µ', "u"))
                .map(|(.., factor)| *factor)
                .ok_or_else(|| {
                    let known: String = fitting().map(|(known, ..)| format!("{known}, ")).collect();
                    Problem::new(
                        format!("{key}.unit"),
                        format!("{unit:?} is no unit of {signal}"),
                        format!("use {known}or `scale`"),
                    )
                })
        })?;
        Ok(Column {
            signal,
            heading: self.column,
            unit: self.unit.unwrap_or(signal.unit().to_owned()),
            factor: factor * self.scale.unwrap_or(1.0),
            offset: self.offset.unwrap_or(0.0),
        })
    }
}
