//! Which column of a CSV file holds which signal, and in what unit.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::cells::Decimal;
use super::units::{factor_of, symbols_for};
use crate::settings::{BuiltIn, Document, Problem, SettingsError, signal_named};
use crate::signals::{Signal, SignalTable};

/// How to read another tool's CSV log.
#[derive(Deserialize, JsonSchema)]
struct MappingFile {
    /// The decimal mark, for a file whose numbers leave it ambiguous.
    decimal: Option<Decimal>,
    /// The columns, keyed by tiptilt's signal name. `t_s` is required.
    columns: BTreeMap<String, ColumnEntry>,
}

/// How to read one signal. Its value is the cell in `unit`, times `scale`, plus `offset`.
#[derive(Deserialize, JsonSchema)]
struct ColumnEntry {
    column: Selector,
    /// The cells' unit. The default is the one that the file states, or else the signal's own.
    unit: Option<String>,
    scale: Option<f64>,
    /// An offset to add, in the signal's unit.
    offset: Option<f64>,
}

/// A way to select a column.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Selector {
    /// The column's number, counting from 1. Column 0 is the timestamp that a serial terminal puts before
    /// each line.
    Number(u16),
    /// The column's heading. A leading `*` matches any text.
    Heading(String),
    /// The column whose stacked headings include all of these.
    Stacked(Vec<String>),
}

impl Selector {
    /// A separate selector for each of this one's headings.
    pub fn headings(&self) -> Vec<Self> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Heading(_) => vec![self.clone()],
            Self::Stacked(names) => names.iter().cloned().map(Self::Heading).collect(),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "{number}"),
            Self::Heading(name) => write!(f, "{name:?}"),
            Self::Stacked(names) => write!(f, "{names:?}"),
        }
    }
}

/// The unit that a mapping gives a column's cells.
#[derive(Debug, Clone, Copy)]
pub enum Unit {
    Unstated,
    /// The conversion factor to the signal's unit.
    Factor(f64),
    /// A count of frames, at the rate that the file states.
    Frame,
}

#[derive(Debug, Clone)]
pub struct Column {
    pub signal: Signal,
    pub selector: Selector,
    pub unit: Unit,
    pub scale: f64,
    pub offset: f64,
}

#[derive(Debug, Clone)]
pub struct Mapping {
    /// The file that the mapping came from. A built-in mapping has none, and needs only some of its columns
    /// to be present.
    pub(super) source: Option<String>,
    pub(super) decimal: Option<Decimal>,
    pub(super) columns: Vec<Column>,
}

impl Mapping {
    /// Reads a mapping from a file, or by the name of a shipped one. It may name any of the `known` signals.
    pub fn read(path: &Path, known: &SignalTable) -> Result<Self, SettingsError> {
        let document = match BuiltIn::MAPPINGS.named_by(path) {
            Some(text) => Document::parse(path.display().to_string(), text)?,
            None => Document::read(path)?,
        };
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

    /// Whether a header needs at least two cells to match. It does unless the time is a serial terminal's
    /// timestamp.
    pub(super) fn needs_two_cells(&self) -> bool {
        !self.columns.iter().any(|column| matches!(column.selector, Selector::Number(0)))
    }

    /// The built-in mappings: tiptilt's own export, and the log of the published game-engine twin, whose axes
    /// are left-handed with y up.
    pub(super) fn built_in(wanted: &[Signal]) -> [Self; 2] {
        let column = |(signal, heading, scale): (Signal, &str, f64)| Column {
            signal,
            selector: Selector::Heading(heading.to_owned()),
            unit: Unit::Factor(1.0),
            scale,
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
        let unit = match self.unit.as_deref() {
            None => Unit::Unstated,
            Some("frame") if signal == Signal::Time => Unit::Frame,
            Some(unit) => factor_of(unit, signal.unit()).map(Unit::Factor).ok_or_else(|| {
                let known: String = symbols_for(signal.unit()).map(|known| format!("{known}, ")).collect();
                let what = format!("{unit:?} is no unit of {signal}");
                Problem::new(format!("{key}.unit"), what, format!("use {known}or `scale`"))
            })?,
        };
        let is_void = match &self.column {
            Selector::Number(number) => *number == 0 && signal != Signal::Time,
            Selector::Heading(_) => false,
            Selector::Stacked(names) => names.is_empty(),
        };
        if is_void {
            let remedy = "give a heading, a list of headings, or a number that counts from 1";
            return Err(Problem::new(
                format!("{key}.column"),
                format!("{} names no column", self.column),
                remedy,
            ));
        }
        let (scale, offset) = (self.scale.unwrap_or(1.0), self.offset.unwrap_or(0.0));
        Ok(Column { signal, selector: self.column, unit, scale, offset })
    }
}
