//! Turns the lines of a table into rows of signals, and counts the lines that it skips.

use super::cells::Decimal;
use super::error::{CellError, CsvError};
use super::headings::{cell, filled_width, is_blank, same_name};
use super::layout::{Layout, PlacedColumn, is_number, is_time};
use super::lines::{Line, Lines};
use super::times::{LogClock, WrittenTime};
use crate::signals::{Row, Signal, State};

/// The largest accepted magnitude. It exceeds any time or signal, and is small enough that sums of squares
/// stay finite.
const MAX_VALUE: f64 = 1e12;
/// The number of bytes of a table that are searched for the decimal mark.
const DECIMAL_SAMPLE_BYTES: usize = 1 << 20;
/// The most lines that a quoted cell may have.
const MAX_CELL_LINES: usize = 50;

/// How often something occurred in a file, and on which line it first did.
#[derive(Debug, Default)]
pub struct Occurrences {
    count: u64,
    first_line: u64,
}

impl Occurrences {
    pub fn add(&mut self, line: u64) {
        self.first_line = if self.count == 0 { line } else { self.first_line };
        self.count += 1;
    }

    pub fn warning(&self, what: &str) -> Option<String> {
        (self.count > 0).then(|| format!("{what}: {}, the first on line {}", self.count, self.first_line))
    }
}

/// Reads the rows of a file's tables, one table after another.
#[derive(Default)]
pub struct RowReader {
    clock: LogClock,
    /// The number of rows read so far from the current table.
    count: u64,
    follows_blank: bool,
    text: Occurrences,
    untimed: Occurrences,
    short: Occurrences,
    cut_line: Option<u64>,
}

impl RowReader {
    /// Passes each row and its line number to `take`, until the end of the file or another table's header.
    pub fn read_table(
        &mut self,
        lines: &mut Lines,
        layout: &Layout,
        mut take: impl FnMut(Row, u64) -> Result<(), CsvError>,
    ) -> Result<(), CsvError> {
        let decimal = layout.mapping.decimal.map_or_else(|| find_decimal(lines, layout), Ok)?;
        let (state_place, mut usual_width) = (layout.state_place(), None);
        self.count = 0;
        while let Some(line) = lines.peek(0) {
            let mut cells = layout.cells(&line.text);
            if self.count > 0
                && self.may_be_heading(&line.text, &cells, layout)
                && heads_rows(&cells, lines, layout)
            {
                return Ok(());
            }
            let Some(mut line) = lines.next() else { break };
            if is_blank(&cells) {
                self.follows_blank |= !cells.is_empty();
                continue;
            }
            if !is_row(&cells, layout) {
                if !layout.repeats_header(&line.text) && !layout.headings.below.contains(&cells) {
                    self.text.add(line.number);
                }
                continue;
            }
            if layout.dialect.leaves_quote_open(&line.text) {
                close_quote(&mut line, lines, layout)?;
                cells = layout.cells(&line.text);
            }
            if !self.has_room(&line, &cells, layout, *usual_width.get_or_insert(cells.len()))? {
                continue;
            }
            let mut row = self.values(&cells, layout, decimal, line.number)?;
            if state_place.is_some_and(|place| cell(&cells, place) == "faulted") {
                row[Signal::State] = f64::from(State::Faulted as u8);
            }
            (self.count, self.follows_blank) = (self.count + 1, false);
            match row.get(Signal::Time) {
                Some(_) => take(row, line.number)?,
                None => self.untimed.add(line.number),
            }
        }
        Ok(())
    }

    /// Whether a line may be another table's header: it names the time column again, or is a row of words
    /// after a blank line.
    fn may_be_heading(&self, line: &str, cells: &[String], layout: &Layout) -> bool {
        if is_blank(cells) || is_time(cell(cells, layout.time.place)) || layout.repeats_header(line) {
            return false;
        }
        let words = || cells.iter().skip(1).filter(|cell| !cell.is_empty());
        let is_wordy = self.follows_blank && !layout.dialect.is_aligned() && words().count() >= 2;
        let names_time = words().any(|word| same_name(word, &layout.time.name));
        (names_time && words().count() >= 2 || is_wordy && layout.even_times().is_none())
            && !words().any(|word| is_time(word))
    }

    /// Whether the row's cells can be assigned to their columns.
    fn has_room(
        &mut self,
        line: &Line,
        cells: &[String],
        layout: &Layout,
        usual: usize,
    ) -> Result<bool, CsvError> {
        if filled_width(cells) > layout.width {
            let (cells, headings) = (cells.len() - 1, layout.width - 1);
            return Err(CsvError::LongRow { line: line.number, cells, headings });
        }
        let lacks_a_signal = layout.columns.iter().any(|column| column.place >= cells.len());
        if cells.len() >= usual.min(layout.width) && !lacks_a_signal {
            Ok(true)
        } else if !line.is_ended {
            self.cut_line = Some(line.number);
            Ok(false)
        } else if layout.dialect.is_aligned() || cells.len() <= 2 && lacks_a_signal {
            self.text.add(line.number);
            Ok(false)
        } else {
            self.short.add(line.number);
            Ok(true)
        }
    }

    fn values(
        &mut self,
        cells: &[String],
        layout: &Layout,
        decimal: Decimal,
        line: u64,
    ) -> Result<Row, CsvError> {
        let value = |column: &PlacedColumn, in_our_unit: Option<f64>| {
            let text = cell(cells, column.place);
            let value = in_our_unit.map(|value| value * column.scale + column.offset);
            value.filter(|value| value.is_nan() || value.abs() < MAX_VALUE).ok_or_else(|| {
                let why = match value {
                    Some(_) => CellError::TooLarge,
                    None if Decimal::shown_by(text).is_some() => CellError::OtherDecimal,
                    None if column.signal == Signal::Time => CellError::NotATime,
                    None => CellError::NotANumber,
                };
                CsvError::Cell {
                    line,
                    heading: column.name.clone(),
                    cell: text.chars().take(40).collect(),
                    why,
                }
            })
        };
        let number = |column: &PlacedColumn| Some(decimal.parse(cell(cells, column.place))? * column.factor);
        let mut row = Row::default();
        for column in &layout.columns {
            row[column.signal] = value(column, number(column))?;
        }
        let time = cell(cells, layout.time.place);
        let t_s = match time.is_empty().then(|| layout.even_times()).flatten() {
            Some([first, step]) => Some((first + step * self.count as f64) * layout.time.factor),
            None => {
                number(&layout.time).or_else(|| WrittenTime::parse(time).map(|time| self.clock.seconds(time)))
            }
        };
        row[Signal::Time] = value(&layout.time, t_s)?;
        Ok(row)
    }

    /// The first line that was skipped, other than headings, comments and blank lines.
    pub fn first_left_out(&self) -> Option<u64> {
        let firsts = [&self.text, &self.untimed].into_iter().filter(|lines| lines.count > 0);
        firsts.map(|lines| lines.first_line).chain(self.cut_line).min()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        [
            self.text.warning("lines that are no rows were left out"),
            self.untimed.warning("rows without a time were left out"),
            self.short.warning("short rows were read as if they ended in empty cells"),
            self.cut_line.map(|_| "its last line was cut, and was left out".to_owned()),
        ]
        .into_iter()
        .flatten()
    }
}

/// Whether the cells are a data row, even a faulty one, as opposed to a status line or similar text.
fn is_row(cells: &[String], layout: &Layout) -> bool {
    let time = cell(cells, layout.time.place);
    let has_number = || layout.columns.iter().any(|column| is_number(cell(cells, column.place)));
    if is_time(time) {
        // With blanks as delimiters, or after a terminal's timestamp, any sentence splits into cells.
        let is_sentence = || cells.iter().skip(1).any(|cell| cell.contains(char::is_alphabetic));
        !(layout.dialect.is_aligned() || layout.time.place == 0) || has_number() || !is_sentence()
    } else {
        has_number()
            && (time.contains(|letter: char| letter.is_ascii_digit())
                && cells.len() >= layout.width
                && time.starts_with(|first: char| !first.is_alphabetic())
                || Decimal::Point.parse(time).is_some())
    }
}

/// Whether the next line, which has these `cells`, is the header of the rows below it. Below a mere status
/// line, the rows continue as before.
fn heads_rows(cells: &[String], lines: &mut Lines, layout: &Layout) -> bool {
    let mut below = (1..MAX_CELL_LINES).map_while(|skipped| Some(layout.cells(&lines.peek(skipped)?.text)));
    let row = below.find(|row| row.iter().any(|cell| is_number(cell)));
    let is_as_before = |row: &[String]| row.len() == layout.width || filled_width(row) == layout.width;
    let names_time = cells.iter().any(|word| same_name(word, &layout.time.name));
    row.is_some_and(|row| !is_as_before(&row) || names_time && filled_width(cells) == filled_width(&row))
}

/// Appends the remaining lines of a quoted cell to `line`.
fn close_quote(line: &mut Line, lines: &mut Lines, layout: &Layout) -> Result<(), CsvError> {
    for next in lines.take(MAX_CELL_LINES) {
        let cells = layout.cells(&next.text);
        if cells.len() >= layout.width && is_time(cell(&cells, layout.time.place)) {
            break;
        }
        line.text = format!("{}\n{}", line.text, next.text);
        if next.text.matches('"').count() % 2 == 1 {
            return Ok(());
        }
    }
    Err(CsvError::OpenQuote { line: line.number })
}

/// Finds the decimal mark, from the mapped cells if they show it and otherwise from the other cells.
fn find_decimal(lines: &mut Lines, layout: &Layout) -> Result<Decimal, CsvError> {
    let (mut doubtful, mut elsewhere, mut bytes) = (None, None, 0);
    for skipped in 0.. {
        let Some(line) = lines.peek(skipped).filter(|_| bytes < DECIMAL_SAMPLE_BYTES) else { break };
        bytes += line.text.len() + 1;
        let cells = Some(layout.cells(&line.text)).filter(|cells| is_row(cells, layout)).unwrap_or_default();
        elsewhere = elsewhere.or_else(|| cells.iter().find_map(|cell| Decimal::shown_by(cell)));
        for cell in layout.columns.iter().chain([&layout.time]).map(|column| cell(&cells, column.place)) {
            if let Some(decimal) = Decimal::shown_by(cell) {
                return Ok(decimal);
            }
            // In a comma-separated file, a point must be a decimal point.
            let marked = cell.contains(',') || (cell.contains('.') && !layout.dialect.is_comma());
            if marked && doubtful.is_none() && Decimal::Point.parse(cell).is_some() {
                doubtful = Some(cell.to_owned());
            }
        }
    }
    doubtful.map_or(Ok(Decimal::Point), |cell| elsewhere.ok_or(CsvError::AmbiguousDecimal { cell }))
}
