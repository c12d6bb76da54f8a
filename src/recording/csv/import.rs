//! Reads a CSV log as a stream, row by row.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::cells::Decimal;
use super::error::{CellError, CsvError};
use super::layout::{Layout, same_name};
use super::lines::UnixLines;
use super::mapping::Mapping;
use crate::recording::{Log, RecordingError};
use crate::settings::encoding_of;
use crate::signals::{Row, Signal};

/// The encoding is guessed from this much of the file.
const SAMPLE_BYTES: u64 = 1 << 16;
/// The header and the decimal mark are looked for in this much of the file.
const HEAD_BYTES: u64 = 1 << 20;
/// Larger than any time or signal, and small enough that sums of squares stay finite.
const MAX_VALUE: f64 = 1e12;

pub fn read(
    path: &Path,
    wanted: &[Signal],
    mappings: &[Mapping],
    progress: &dyn Fn(f64),
) -> Result<Log, RecordingError> {
    let unreadable = |error| RecordingError::read(path, error);
    let refuse = |error: CsvError| RecordingError::content(path, error);
    let file = File::open(path).map_err(unreadable)?;
    let total_bytes = file.metadata().map_err(unreadable)?.len();
    let mut source = text_of(&file).map_err(unreadable)?;
    let mut head = Vec::new();
    source.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(unreadable)?;
    let mut layout = Layout::find(&head, mappings, wanted).map_err(refuse)?;
    let present = layout.columns.iter().map(|(_, column)| column.signal);
    let kept: Vec<_> = present.filter(|signal| wanted.contains(signal)).collect();
    let mut log = Log::new(&path.display().to_string(), None, &kept);
    if !layout.unread().is_empty() {
        log.warnings
            .push(format!("columns {:?} were not read; a --mapping file can name them", layout.unread()));
    }
    layout.columns.retain(|(_, column)| column.signal == Signal::Time || kept.contains(&column.signal));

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
            progress(((&file).stream_position().unwrap_or(0) as f64 / total_bytes as f64).min(1.0));
        }
    }
    if rows.last_s.is_none() {
        return Err(refuse(rows.short.unwrap_or(CsvError::NoRows)));
    }
    log.warnings.extend(rows.warnings());
    Ok(log)
}

/// The file as UTF-8, with `\n` for line ends.
fn text_of(file: &File) -> io::Result<impl Read> {
    let mut sample = Vec::new();
    file.take(SAMPLE_BYTES).read_to_end(&mut sample)?;
    let encoding = encoding_of(&sample, (sample.len() as u64) < SAMPLE_BYTES);
    let bytes = io::Cursor::new(sample).chain(file);
    Ok(UnixLines::new(
        DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).build(bytes),
    ))
}

/// Starts at the header, and passes over it.
fn records<R: Read>(body: R, layout: &Layout) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(layout.delimiter).flexible(true).from_reader(body)
}

fn is_comment(record: &ByteRecord) -> bool {
    record.get(0).is_some_and(|cell| cell.starts_with(b"#") && !cell.eq_ignore_ascii_case(b"#n/a"))
}

fn find_decimal(body: &[u8], layout: &Layout) -> Result<Decimal, CsvError> {
    let mut doubtful = None;
    for record in
        records(body, layout).byte_records().map_while(Result::ok).filter(|record| !is_comment(record))
    {
        for cell in
            layout.columns.iter().filter_map(|(place, _)| record.get(*place)).map(String::from_utf8_lossy)
        {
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
    doubtful.map_or(Ok(Decimal::Point), |cell| Err(CsvError::AmbiguousDecimal { cell }))
}

/// Turns records into rows, and counts what it had to leave out.
struct Rows<'a> {
    layout: &'a Layout,
    decimal: Decimal,
    last_s: Option<f64>,
    /// The complaint about a short row, held back in case it is the last one.
    short: Option<CsvError>,
    untimed: u64,
    repeated: u64,
}

impl Rows<'_> {
    fn read(&mut self, record: &ByteRecord) -> Result<Option<Row>, CsvError> {
        let is_blank = |cell: &[u8]| cell.trim_ascii().is_empty() || cell == b"\x1a";
        if record.iter().all(is_blank) || is_comment(record) || self.is_header(record) {
            return Ok(None);
        }
        self.short.take().map_or(Ok(()), Err)?;
        let line = self.layout.skipped_lines + record.position().map_or(0, csv::Position::line);
        let headings = &self.layout.headings;
        let cells = record.len();
        let named = headings.iter().rposition(|heading| !heading.is_empty()).map_or(0, |last| last + 1);
        if !record.iter().skip(named).all(is_blank) {
            return Err(CsvError::LongRow { line, cells, headings: headings.len() });
        }
        let holds_rows = |cell: &[u8]| {
            cell.contains(&b'\n') && cell.split(|byte| *byte == self.layout.delimiter).count() >= named
        };
        if record.as_slice().contains(&b'\n') && record.iter().any(holds_rows) {
            return Err(CsvError::OpenQuote { line });
        }
        if self.last_s.is_none() && self.is_units(record) {
            return Ok(None);
        }
        if record.len() < named {
            self.short = Some(CsvError::ShortRow { line, cells, headings: headings.len() });
            return Ok(None);
        }
        let row = self.numbers(record, line)?;
        match (row.get(Signal::Time), self.last_s) {
            (None, _) => self.untimed += 1,
            (Some(t_s), Some(last_s)) if t_s == last_s => self.repeated += 1,
            (Some(t_s), Some(last_s)) if t_s < last_s => {
                return Err(CsvError::TimeGoesBack { line, from_s: last_s, to_s: t_s });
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
                cell.iter().any(u8::is_ascii_alphabetic)
                    && same_name(&String::from_utf8_lossy(cell), &column.heading)
            })
        })
    }

    /// A row of units under the header, if they are the ones that the columns are read in.
    fn is_units(&self, record: &ByteRecord) -> bool {
        self.layout.columns.iter().all(|(place, column)| {
            let cell = String::from_utf8_lossy(record.get(*place).unwrap_or_default());
            let unit = cell.trim_matches([' ', '(', ')', '[', ']']);
            unit.replace('°', "deg") == column.unit.replace('°', "deg")
                || (unit.is_empty() && column.signal != Signal::Time)
        })
    }

    fn numbers(&self, record: &ByteRecord, line: u64) -> Result<Row, CsvError> {
        let mut row = Row::default();
        for (place, column) in &self.layout.columns {
            let cell = String::from_utf8_lossy(record.get(*place).unwrap_or_default());
            let value = self.decimal.parse(&cell).map(|value| value * column.factor + column.offset);
            row[column.signal] =
                value.filter(|value| value.is_nan() || value.abs() < MAX_VALUE).ok_or_else(|| {
                    let why = match value {
                        Some(_) => CellError::TooLarge,
                        None if Decimal::shown_by(&cell).is_some() => CellError::OtherDecimal,
                        None => CellError::NotANumber,
                    };
                    CsvError::Cell {
                        line,
                        heading: column.heading.clone(),
                        cell: cell.chars().take(40).collect(),
                        why,
                    }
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
