//! Which columns of a table hold which signals, and how their cells convert to values.

use super::cells::Decimal;
use super::dialect::Dialect;
use super::error::CsvError;
use super::headings::{Headings, cell, filled_width, same_name};
use super::mapping::{Column, Mapping, Unit};
use super::times::WrittenTime;
use crate::signals::{ShadowSample, Signal};

/// A signal's column in a table. Its value is the cell times `factor`, times `scale`, plus `offset`.
#[derive(Debug, Clone)]
pub struct PlacedColumn {
    pub signal: Signal,
    pub place: usize,
    /// The column's name in messages.
    pub name: String,
    /// The conversion factor from the cells' unit to the signal's.
    pub factor: f64,
    pub scale: f64,
    pub offset: f64,
}

/// The layout of one table in a file.
pub struct Layout {
    pub mapping: Mapping,
    pub dialect: Dialect,
    pub headings: Headings,
    pub time: PlacedColumn,
    pub columns: Vec<PlacedColumn>,
    /// The number of cells in a complete row, including the timestamp's.
    pub width: usize,
}

impl Layout {
    /// Creates a layout from the `placed` columns, which must include the time. `line` is the header's line
    /// number.
    pub fn new(
        mapping: &Mapping,
        dialect: Dialect,
        headings: Headings,
        placed: &[(usize, &Column)],
        width: usize,
        line: u64,
    ) -> Result<Self, CsvError> {
        let place = |(place, column): &(usize, &Column)| {
            let name = Some(cell(&headings.header, *place).to_owned()).filter(|name| !name.is_empty());
            let name = name.unwrap_or_else(|| place.to_string());
            let factor = factor(column, *place, &name, &headings, line)?;
            let Column { signal, scale, offset, .. } = **column;
            Ok(PlacedColumn { signal, place: *place, name, factor, scale, offset })
        };
        let mut columns = placed.iter().map(place).collect::<Result<Vec<_>, CsvError>>()?;
        let time = columns.iter().position(|column| column.signal == Signal::Time).ok_or(CsvError::NoRows)?;
        let time = columns.remove(time);
        Ok(Self { mapping: mapping.clone(), dialect, headings, time, columns, width })
    }

    pub fn cells(&self, line: &str) -> Vec<String> {
        self.dialect.cells(line, self.width)
    }

    /// The first time and the step, which LabVIEW writes above a table whose time column is empty.
    pub fn even_times(&self) -> Option<[f64; 2]> {
        let number = |key| self.headings.metadata(key)?.replace(',', ".").parse::<f64>().ok();
        let step = number("Delta_X").filter(|step| *step > 0.0 && step.is_finite())?;
        Some([number("X0").unwrap_or(0.0), step])
    }

    /// Whether this line repeats the header, as happens where two logs were joined.
    pub fn repeats_header(&self, line: &str) -> bool {
        let [cells, header] = [&self.dialect.headings(line), &self.headings.header];
        filled_width(header) > 1
            && filled_width(cells) == filled_width(header)
            && cells.iter().zip(header).skip(1).all(|(again, heading)| same_name(again, heading))
    }

    /// The index of the `state` column, which tiptilt's own exports have.
    pub fn state_place(&self) -> Option<usize> {
        self.headings.header.iter().position(|heading| heading == Signal::State.name())
    }

    /// The headings of the columns that are not read, for a warning. It is empty with a user's mapping, and
    /// omits columns that are known to be of no use.
    pub fn unread(&self) -> Vec<&str> {
        let idle = |heading: &str| {
            ["", "state", "mode", "PosY"].iter().any(|known| same_name(heading, known))
                || heading.parse().is_ok_and(ShadowSample::is_signal)
        };
        let is_read = |place| self.columns.iter().chain([&self.time]).any(|column| column.place == place);
        let headings = self.headings.header.iter().enumerate().skip(1);
        headings
            .filter(|(place, heading)| self.mapping.source.is_none() && !is_read(*place) && !idle(heading))
            .map(|(_, heading)| heading.as_str())
            .collect()
    }
}

/// A column's conversion factor to its signal's unit. If both the mapping and the file state a unit, they
/// must agree.
fn factor(
    column: &Column,
    place: usize,
    name: &str,
    headings: &Headings,
    line: u64,
) -> Result<f64, CsvError> {
    match (column.unit, headings.stated_unit(place, column.signal.unit())) {
        (Unit::Frame, _) => {
            let rate_hz = headings.frame_rate().and_then(|rate| rate.replace(',', ".").parse::<f64>().ok());
            rate_hz
                .filter(|rate_hz| rate_hz.is_normal())
                .map(f64::recip)
                .ok_or(CsvError::NoFrameRate { line })
        }
        (Unit::Factor(factor), Some((unit, stated))) if stated != factor && column.scale.abs() == 1.0 => {
            Err(CsvError::OtherUnit { line, heading: name.to_owned(), unit: unit.to_owned() })
        }
        (Unit::Factor(factor), _) => Ok(factor),
        (Unit::Unstated, Some((_, stated))) if column.scale.abs() == 1.0 => Ok(stated),
        (Unit::Unstated, _) => Ok(1.0),
    }
}

/// Whether a cell holds a number, with either decimal mark.
pub fn is_number(cell: &str) -> bool {
    [Decimal::Point, Decimal::Comma].iter().any(|decimal| decimal.parse(cell).is_some_and(f64::is_finite))
}

pub fn is_time(cell: &str) -> bool {
    is_number(cell) || WrittenTime::parse(cell).is_some()
}
