//! How a line of a log is split into cells.

use std::cell::RefCell;
use std::io::{Cursor, SeekFrom};

use super::times::is_stamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Delimiter {
    Mark(char),
    /// Any run of blanks.
    Blanks,
    /// Two or more blanks, as between aligned headings that have single ones inside.
    WideBlanks,
}

/// The delimiters to try, in order. The comma comes after the other marks, because it may be the decimal mark
/// in their files.
pub const DELIMITERS: [Delimiter; 6] = [
    Delimiter::Mark('\t'),
    Delimiter::Mark(';'),
    Delimiter::Mark('|'),
    Delimiter::Mark(','),
    Delimiter::Blanks,
    Delimiter::WideBlanks,
];

/// Splits lines into cells. Cell 0 holds any timestamp that a serial terminal added, so the line's own cells
/// count from 1.
pub struct Dialect {
    delimiter: Delimiter,
    /// Whether each line begins with a timestamp that is followed only by a blank.
    has_bare_stamps: bool,
    /// The parser for lines with quotes. It is slow to build, so it is reused.
    quoted: RefCell<Option<csv::Reader<Cursor<Vec<u8>>>>>,
}

impl Dialect {
    pub fn new(delimiter: Delimiter, has_bare_stamps: bool) -> Self {
        Self { delimiter, has_bare_stamps, quoted: RefCell::default() }
    }

    /// Whether columns are separated by blanks. An empty cell is then invisible, so a short row's cells
    /// cannot be assigned to columns.
    pub fn is_aligned(&self) -> bool {
        !matches!(self.delimiter, Delimiter::Mark(_))
    }

    pub fn is_comma(&self) -> bool {
        self.delimiter == Delimiter::Mark(',')
    }

    /// The cells of a line of headings, which may be inside a comment.
    pub fn headings(&self, line: &str) -> Vec<String> {
        let (stamp, line) = self.unstamped(line);
        let Some(comment) = comment_in(line) else { return self.split(stamp, line, self.delimiter) };
        // Skip a label, as in `# columns: t x y`.
        let label = comment.split_once(": ").filter(|(label, _)| label.chars().all(char::is_alphabetic));
        self.split(stamp, label.map_or(comment, |(_, rest)| rest), self.delimiter)
    }

    /// The cells of a row that should have `width` of them. A comment has none.
    pub fn cells(&self, line: &str, width: usize) -> Vec<String> {
        let (stamp, line) = self.unstamped(line);
        if comment_in(line).is_some() {
            Vec::new()
        } else if self.is_aligned() {
            let ways = [Delimiter::Blanks, Delimiter::WideBlanks, Delimiter::Mark(' ')];
            let ways = ways.into_iter().filter(|way| *way != Delimiter::WideBlanks || self.delimiter == *way);
            let fitting = ways.map(|way| self.split(stamp, line, way)).find(|cells| cells.len() == width);
            fitting.unwrap_or_else(|| self.split(stamp, line, Delimiter::Blanks))
        } else {
            self.split(stamp, line, self.delimiter)
        }
    }

    /// Whether a cell begins with a quote that the line does not close.
    pub fn leaves_quote_open(&self, line: &str) -> bool {
        let mark = if let Delimiter::Mark(mark) = self.delimiter { mark } else { ' ' };
        line.matches('"').count() % 2 == 1 && line.split(mark).any(|cell| cell.starts_with('"'))
    }

    fn unstamped<'a>(&self, line: &'a str) -> (&'a str, &'a str) {
        marked_stamp(line).or_else(|| self.has_bare_stamps.then(|| bare_stamp(line))?).unwrap_or(("", line))
    }

    fn split(&self, stamp: &str, line: &str, delimiter: Delimiter) -> Vec<String> {
        let mut cells = vec![stamp.to_owned()];
        let trimmed = |cell: &str| cell.trim().to_owned();
        match delimiter {
            Delimiter::Mark(mark) if line.contains('"') => cells.extend(self.unquote(line, mark)),
            Delimiter::Mark(mark) => cells.extend(line.split(mark).map(trimmed)),
            Delimiter::Blanks if line.contains('"') => {
                cells.extend(self.unquote(line, ' ').into_iter().filter(|cell| !cell.is_empty()));
            }
            Delimiter::Blanks => cells.extend(line.split_ascii_whitespace().map(trimmed)),
            Delimiter::WideBlanks => {
                cells.extend(line.split("  ").map(trimmed).filter(|cell| !cell.is_empty()));
            }
        }
        cells
    }

    fn unquote(&self, line: &str, mark: char) -> Vec<String> {
        let mut reader = self.quoted.borrow_mut();
        let reader = reader.get_or_insert_with(|| {
            let mut builder = csv::ReaderBuilder::new();
            builder.delimiter(mark as u8).has_headers(false).flexible(true).from_reader(Cursor::default())
        });
        *reader.get_mut() = Cursor::new(line.into());
        let mut record = csv::StringRecord::new();
        // Reading from memory cannot fail.
        let _ = reader.seek_raw(SeekFrom::Start(0), csv::Position::new());
        let _ = reader.read_record(&mut record);
        record.iter().map(|cell| cell.trim().trim_matches('"').trim().to_owned()).collect()
    }
}

/// The text of a line that is a comment.
pub fn comment_in(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let is_no_value = line.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("#n/a"));
    (["#", "%", "//"].iter().any(|mark| line.starts_with(mark)) && !is_no_value)
        .then(|| line.trim_start_matches(['#', '%', '/', ' ']))
}

/// Splits `09:59:58.250 -> rest` or `[2025-03-14 09:59:58] rest` into the timestamp and the rest.
fn marked_stamp(line: &str) -> Option<(&str, &str)> {
    let (stamp, rest) = match line.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']').filter(|(_, rest)| !rest.starts_with([',', ';']))?,
        None => line.split_once('>').map(|(stamp, rest)| (stamp.trim_end_matches(['-', ' ']), rest))?,
    };
    is_stamp(stamp).then(|| (stamp, rest.strip_prefix([' ', '\t']).unwrap_or(rest)))
}

/// Splits `Mar 14 09:59:58 rest` into the timestamp and the rest.
pub fn bare_stamp(line: &str) -> Option<(&str, &str)> {
    let mut splits = line.match_indices([' ', '\t']).take(5).map(|(end, _)| (&line[..end], &line[end + 1..]));
    splits.find(|(stamp, _)| is_stamp(stamp))
}
