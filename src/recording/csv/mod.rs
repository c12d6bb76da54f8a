//! CSV logs, ours and other tools', as people really save them.

mod cells;
mod export;
mod layout;
mod mapping;
mod source;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use csv::ByteRecord;
pub use export::{Span, export_csv};
pub use mapping::{Mapping, signal_named};

use super::{Log, RecordingError};
use crate::signals::{Row, Signal};
use cells::Decimal;
use layout::{Layout, same_name};
use source::Source;

/// The header and the decimal mark are looked for in this much of the file.
const HEAD_BYTES: u64 = 1 << 20;
/// Larger than any time or signal, and small enough that sums of squares stay finite.
const MAX_VALUE: f64 = 1e12;

pub fn read(
    path: &Path,
    mappings: &[Mapping],
    progress: &dyn Fn(f64),
    log: &mut Log,
) -> Result<(), RecordingError> {
    let unreadable = |error| RecordingError::read(path, error);
    let refuse = |what| RecordingError::content(path, what);
    let mut source = Source::open(path).map_err(unreadable)?;
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let mut layout = Layout::find(&head, mappings).map_err(refuse)?;
    if !layout.unread().is_empty() {
        log.warnings
            .push(format!("columns {:?} were not read; a --mapping file can name them", layout.unread()));
    }
    layout.columns.retain(|(_, column)| column.signal == Signal::Time || log.keeps(column.signal));

    let body = &head[layout.skipped_bytes..];
    let decimal = layout.decimal.map_or_else(|| find_decimal(body, &layout), Ok).map_err(refuse)?;
    let mut rows = Rows { layout: &layout, decimal, last_s: None, short: None, untimed: 0, repeated: 0 };
    let mut reader = records(body.chain(source), &layout);
    let mut record = ByteRecord::new();
    while reader.read_byte_record(&mut record).map_err(|error| unreadable(error.into()))? {
        if let Some(row) = rows.read(&record).map_err(refuse)? {
            log.push(row[Signal::Time], &row);
        }
        if reader.position().record() % 4096 == 0 {
            progress(reader.get_ref().get_ref().1.progress());
        }
    }
    if rows.last_s.is_none() {
        return Err(refuse(rows.short.unwrap_or("has a header but no rows; export it again".to_owned())));
    }
    log.warnings.extend(rows.warnings());
    Ok(())
}

/// Starts at the header, and passes over it.
fn records<R: Read>(body: R, layout: &Layout) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(layout.delimiter).flexible(true).from_reader(body)
}

/// UTF-8, or else Latin-1.
fn text(cell: &[u8]) -> Cow<'_, str> {
    str::from_utf8(cell).map_or_else(|_| cell.iter().copied().map(char::from).collect(), Cow::Borrowed)
}

fn is_comment(record: &ByteRecord) -> bool {
    record.get(0).is_some_and(|cell| cell.starts_with(b"#") && !cell.eq_ignore_ascii_case(b"#n/a"))
}

fn find_decimal(body: &[u8], layout: &Layout) -> Result<Decimal, String> {
    let mut doubtful = None;
    for record in
        records(body, layout).byte_records().map_while(Result::ok).filter(|record| !is_comment(record))
    {
        for cell in layout.columns.iter().filter_map(|(place, _)| record.get(*place)).map(text) {
            if let Some(decimal) = Decimal::shown_by(&cell) {
                return Ok(decimal);
            }
            // Between commas, a point is surely a decimal point.
            let marked = cell.contains(',') || (cell.contains('.') && layout.delimiter != b',');
            if marked && doubtful.is_none() && Decimal::Point.parse(&cell).is_some() {
                doubtful = Some(cell.into_owned());
            }
        }
    }
    doubtful.map_or(Ok(Decimal::Point), |cell| {
        Err(format!("{cell:?} may have a decimal mark or a mark between thousands, and no other cell tells; set `decimal` in a --mapping file"))
    })
}

/// Turns records into rows, and counts what it had to leave out.
struct Rows<'a> {
    layout: &'a Layout,
    decimal: Decimal,
    last_s: Option<f64>,
    /// The complaint about a short row, held back in case it is the last one.
    short: Option<String>,
    untimed: u64,
    repeated: u64,
}

impl Rows<'_> {
    fn read(&mut self, record: &ByteRecord) -> Result<Option<Row>, String> {
        let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty() || cell == b"\x1a";
        if record.iter().all(is_blank) || is_comment(record) || self.is_header(record) {
            return Ok(None);
        }
        self.short.take().map_or(Ok(()), Err)?;
        let line = self.layout.skipped_lines + record.position().map_or(0, csv::Position::line);
        let headings = &self.layout.headings;
        let counts = || format!("line {line} has {} cells under {} headings", record.len(), headings.len());
        let named = headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
        if !record.iter().skip(named).all(is_blank) {
            return Err(format!(
                "{}; if it has decimal commas between commas, save it with semicolons",
                counts()
            ));
        }
        let holds_rows = |cell: &[u8]| {
            cell.contains(&b'\n') && cell.split(|byte| *byte == self.layout.delimiter).count() >= named
        };
        if record.as_slice().contains(&b'\n') && record.iter().any(holds_rows) {
            return Err(format!(
                "line {line} opens a quote that swallows the rows below it; close or remove it"
            ));
        }
        if self.last_s.is_none() && self.is_units(record) {
            return Ok(None);
        }
        if record.len() < named {
            self.short = Some(format!("{}; complete or remove that line", counts()));
            return Ok(None);
        }
        let row = self.numbers(record).map_err(|what| format!("line {line}, {what}"))?;
        match (row.get(Signal::Time), self.last_s) {
            (None, _) => self.untimed += 1,
            (Some(t_s), Some(last_s)) if t_s == last_s => self.repeated += 1,
            (Some(t_s), Some(last_s)) if t_s < last_s => {
                return Err(format!(
                    "line {line}: time goes back from {last_s} s to {t_s} s; sort the rows by time, with one run to a file"
                ));
            }
            (t_s, _) => {
                self.last_s = t_s;
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    /// As where two logs were joined.
    fn is_header(&self, record: &ByteRecord) -> bool {
        self.layout.columns.iter().all(|(place, column)| {
            record.get(*place).is_some_and(|cell| {
                cell.iter().any(u8::is_ascii_alphabetic) && same_name(&text(cell), &column.heading)
            })
        })
    }

    /// A row of units under the header, if they are the ones that the columns are read in.
    fn is_units(&self, record: &ByteRecord) -> bool {
        self.layout.columns.iter().all(|(place, column)| {
            let cell = text(record.get(*place).unwrap_or_default());
            let unit = cell.trim_matches([' ', '(', ')', '[', ']']);
            unit.replace('°', "deg") == column.unit.replace('°', "deg")
                || (unit.is_empty() && column.signal != Signal::Time)
        })
    }

    fn numbers(&self, record: &ByteRecord) -> Result<Row, String> {
        let mut row = Row::default();
        for (place, column) in &self.layout.columns {
            let cell = text(record.get(*place).unwrap_or_default());
            let value = self.decimal.parse(&cell).map(|value| value * column.factor + column.offset);
            row[column.signal] =
                value.filter(|value| value.is_nan() || value.abs() < MAX_VALUE).ok_or_else(|| {
                    let why = match value {
                        Some(_) => "is too large; give its unit in a --mapping file",
                        None if Decimal::shown_by(&cell).is_some() => {
                            "has another decimal mark than the rest; use one throughout"
                        }
                        None => "is not a number; correct or empty it, and give units in a --mapping file",
                    };
                    format!(
                        "column {}: {:?} {why}",
                        column.heading,
                        cell.chars().take(40).collect::<String>()
                    )
                })?;
        }
        Ok(row)
    }

    fn warnings(&self) -> impl Iterator<Item = String> {
        let left_out = |count, which| (count > 0).then(|| format!("rows {which} were left out: {count}"));
        let cut = self.short.as_ref().map(|_| "its last line was cut, and was left out".to_owned());
        [cut, left_out(self.untimed, "without a time"), left_out(self.repeated, "that repeat a time")]
            .into_iter()
            .flatten()
    }
}
