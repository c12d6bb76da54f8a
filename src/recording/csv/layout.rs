//! Finds a CSV file's header, whatever stands above it, and with it the delimiter and the columns.

use super::cells::Decimal;
use super::error::CsvError;
use super::mapping::{Column, Mapping};
use crate::signals::{ShadowSample, Signal};

const DELIMITERS: &[u8] = b",;\t| ";
const MAX_TITLE_LINES: usize = 200;

pub struct Layout {
    /// The bytes and lines above the header.
    pub skipped_bytes: usize,
    pub skipped_lines: u64,
    pub delimiter: u8,
    pub decimal: Option<Decimal>,
    pub headings: Vec<String>,
    /// Each with its place in a row.
    pub columns: Vec<(usize, Column)>,
}

impl Layout {
    /// `head` is the start of the file, with `\n` for line ends. The user's mappings come first.
    pub fn find(head: &[u8], mappings: &[Mapping], wanted: &[Signal]) -> Result<Self, CsvError> {
        let built_in = Mapping::built_in(wanted);
        let mut near_miss = None;
        let mut skipped_bytes = 0;
        for (skipped_lines, line) in (0..).zip(head.split(|byte| *byte == b'\n').take(MAX_TITLE_LINES)) {
            for &delimiter in DELIMITERS {
                let headings = split(line, delimiter);
                let mut lacking = None;
                for mapping in mappings.iter().chain(&built_in) {
                    match fit(mapping, &headings, skipped_lines + 1)? {
                        Fit::Whole(columns) if lacking.is_none() || mapping.source.is_some() => {
                            let decimal = mapping.decimal;
                            let layout =
                                Self { skipped_bytes, skipped_lines, delimiter, decimal, headings, columns };
                            if layout.is_followed_by_numbers(head) {
                                return Ok(layout);
                            }
                            near_miss = Some(Ok(layout));
                            break;
                        }
                        Fit::Lacks(what) => lacking = lacking.or(Some(what)),
                        Fit::Whole(_) | Fit::None => {}
                    }
                }
                near_miss = lacking.map(Err).or(near_miss);
            }
            skipped_bytes += line.len() + 1;
        }
        near_miss.unwrap_or_else(|| Err(no_header(head)))
    }

    /// A title or a comment may list the columns' names too.
    fn is_followed_by_numbers(&self, head: &[u8]) -> bool {
        let is_heading =
            |cell: &String| self.columns.iter().any(|(_, column)| same_name(cell, &column.heading));
        let lines = head[self.skipped_bytes..].split(|byte| *byte == b'\n').skip(1).take(MAX_TITLE_LINES);
        let mut rows = lines.map(|line| split(line, self.delimiter));
        let is_data = |cells: &Vec<String>| self.columns.iter().all(|(place, _)| *place < cells.len());
        let next = rows.find(|cells| cells.iter().any(|cell| !cell.is_empty()));
        next.is_some_and(|cells| is_data(&cells) && !cells.iter().any(is_heading))
    }

    /// The headings that no signal comes from, apart from those known to hold nothing for us.
    pub fn unread(&self) -> Vec<&str> {
        let idle = |heading: &str| {
            ["", "state", "mode", "PosY"].iter().any(|known| same_name(heading, known))
                || heading.parse().is_ok_and(ShadowSample::is_signal)
        };
        let is_read = |place| self.columns.iter().any(|(used, _)| *used == place);
        let headings = self.headings.iter().enumerate();
        headings
            .filter(|(place, heading)| !is_read(*place) && !idle(heading))
            .map(|(_, heading)| heading.as_str())
            .collect()
    }
}

enum Fit {
    Whole(Vec<(usize, Column)>),
    /// A user's mapping that was surely meant for this file.
    Lacks(CsvError),
    None,
}

fn fit(mapping: &Mapping, headings: &[String], line: u64) -> Result<Fit, CsvError> {
    let (mut found, mut missing, mut doubled) = (Vec::new(), Vec::new(), None);
    for column in &mapping.columns {
        let matching = |same: fn(&str, &str) -> bool| -> Vec<_> {
            (0..headings.len()).filter(|place| same(&headings[*place], &column.heading)).collect()
        };
        // A log may well have both `t` and `T`.
        let exact =
            Some(matching(|a, b| a == b)).filter(|places| !places.is_empty() && mapping.source.is_some());
        let places = exact.unwrap_or_else(|| matching(same_name));
        doubled = doubled.or((places.len() > 1).then_some(&column.heading));
        match places.first() {
            Some(place) => found.push((*place, column.clone())),
            None => missing.push(column.heading.clone()),
        }
    }
    let usable = found.len() >= 2 && found.iter().any(|(_, column)| column.signal == Signal::Time);
    Ok(match (&mapping.source, doubled) {
        (Some(source), _) if !missing.is_empty() && found.len() >= missing.len() => {
            Fit::Lacks(CsvError::MissingColumns {
                line,
                missing,
                mapping: source.clone(),
                headings: headings.to_vec(),
            })
        }
        (source, _) if !usable || (source.is_some() && !missing.is_empty()) => Fit::None,
        (_, Some(heading)) => return Err(CsvError::RepeatedHeading { line, heading: heading.clone() }),
        (_, None) => Fit::Whole(found),
    })
}

/// Without regard to letter case, spaces and punctuation: `X (m)` is `x_m`.
pub fn same_name(a: &str, b: &str) -> bool {
    let letters = |name: &str| {
        name.chars()
            .filter(|letter| letter.is_alphanumeric())
            .flat_map(char::to_lowercase)
            .collect::<String>()
    };
    letters(a) == letters(b)
}

fn split(line: &[u8], delimiter: u8) -> Vec<String> {
    let mut reader = csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).from_reader(line);
    let record = reader.byte_records().next().and_then(Result::ok).unwrap_or_default();
    record.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect()
}

fn no_header(head: &[u8]) -> CsvError {
    let first = head.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).find(|line| !line.is_empty());
    match first {
        None => CsvError::Empty,
        Some(_) if head.contains(&0) => CsvError::NotText,
        Some(line) => CsvError::NoHeader { start: String::from_utf8_lossy(line).chars().take(80).collect() },
    }
}
