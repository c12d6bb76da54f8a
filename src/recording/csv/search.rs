//! Finds the table that a mapping describes, skipping any preamble.

use std::collections::VecDeque;

use super::cells::Decimal;
use super::dialect::{DELIMITERS, Delimiter, Dialect, bare_stamp, comment_in};
use super::error::CsvError;
use super::headings::{Headings, cell, filled_width, is_blank};
use super::layout::{Layout, is_number, is_time};
use super::lines::{Line, Lines};
use super::mapping::{Column, Mapping, Selector};
use crate::signals::Signal;

/// The number of lines of text that are searched for a header. Rows of numbers do not count.
const MAX_TEXT_LINES: usize = 1000;
/// The most lines of stacked headings and metadata above a header, and of units and remarks below it.
const MAX_NEAR_LINES: usize = 40;
/// The most headings that a message lists.
const MAX_LISTED: usize = 60;

/// Finds the first table that one of the mappings matches, and advances to its first row.
pub fn find_table(lines: &mut Lines, mappings: &[Mapping]) -> Result<Layout, CsvError> {
    let mut search = Search { lines, above: VecDeque::new(), nearest: None };
    let (mut first, mut text_lines) = (None, 0);
    while let Some(line) = search.lines.peek(0).cloned().filter(|_| text_lines < MAX_TEXT_LINES) {
        if line.text.contains('\0') && first.is_none() {
            return Err(CsvError::NotText);
        }
        if !line.text.trim().is_empty() {
            first.get_or_insert_with(|| line.text.trim().chars().take(80).collect());
            let is_numbers = begins_with_number(&line.text) && bare_stamp(&line.text).is_none();
            if !is_numbers || line.number <= MAX_TEXT_LINES as u64 {
                text_lines += usize::from(!is_numbers);
                if let Some(layout) = search.try_line(&line, mappings)? {
                    return Ok(layout);
                }
            } else if mappings.iter().all(|mapping| mapping.source.is_none()) {
                break;
            }
        }
        search.pass_line();
    }
    Err(match (search.nearest, first) {
        (Some((_, error)), _) => error,
        (None, Some(start)) => CsvError::NoHeader { start },
        (None, None) => CsvError::Empty,
    })
}

fn begins_with_number(line: &str) -> bool {
    line.trim_start_matches([' ', '\t', ',', ';', '"', '-', '+'])
        .starts_with(|first: char| first.is_ascii_digit())
}

/// How closely a line resembles the header: the number of columns found, whether rows follow it, and its
/// number of cells.
type Nearness = (usize, bool, usize);

struct Search<'a, 'b> {
    lines: &'a mut Lines<'b>,
    above: VecDeque<String>,
    /// The closest miss so far, with the error to report if no line matches.
    nearest: Option<(Nearness, CsvError)>,
}

impl Search<'_, '_> {
    fn pass_line(&mut self) {
        self.above.extend(self.lines.next().map(|line| line.text));
        if self.above.len() > MAX_NEAR_LINES {
            self.above.pop_front();
        }
    }

    fn try_line(&mut self, line: &Line, mappings: &[Mapping]) -> Result<Option<Layout>, CsvError> {
        for delimiter in DELIMITERS {
            // A file that nearly matches a user's mapping must not be read with a built-in one.
            let mut is_claimed = false;
            for mapping in mappings {
                let layout =
                    if mapping.columns.iter().all(|column| matches!(column.selector, Selector::Number(_))) {
                        self.try_first_row(line, mapping, delimiter)?
                    } else if mapping.source.is_some() || !is_claimed {
                        self.try_header(line, mapping, delimiter, &mut is_claimed)?
                    } else {
                        None
                    };
                if layout.is_some() {
                    return Ok(layout);
                }
            }
        }
        Ok(None)
    }

    fn miss(&mut self, nearness: Nearness, error: impl FnOnce() -> CsvError) {
        if self.nearest.as_ref().is_none_or(|(nearest, _)| nearness > *nearest) {
            self.nearest = Some((nearness, error()));
        }
    }

    fn rows_above(&self, dialect: &Dialect) -> Vec<Vec<String>> {
        self.above.iter().map(|line| dialect.headings(line)).collect()
    }

    /// Tries a line as the first row of a table, for a mapping that selects columns only by number.
    fn try_first_row(
        &mut self,
        line: &Line,
        mapping: &Mapping,
        delimiter: Delimiter,
    ) -> Result<Option<Layout>, CsvError> {
        let dialect = Dialect::new(delimiter, false);
        let cells = dialect.cells(&line.text, 0);
        let mut headings = Headings::default();
        let placed: Vec<_> = mapping
            .columns
            .iter()
            .map(|column| (headings.places(&column.selector, true)[0], column))
            .collect();
        let is_row = |cells: &[String]| {
            placed.iter().all(|(place, column)| match column.signal {
                Signal::Time => is_time(cell(cells, *place)),
                _ => cells
                    .get(*place)
                    .is_some_and(|cell| is_number(cell) || Decimal::Point.parse(cell).is_some()),
            })
        };
        let next: Vec<_> =
            (1..=5).filter_map(|skipped| Some(dialect.cells(&self.lines.peek(skipped)?.text, 0))).collect();
        let is_alike = |other: &Vec<String>| other.len() == cells.len() && is_row(other);
        if is_row(&cells) && (next.iter().all(|other| is_blank(other)) || next.iter().any(is_alike)) {
            headings.above = self.rows_above(&dialect);
            return Layout::new(mapping, dialect, headings, &placed, cells.len(), line.number).map(Some);
        }
        if let Some((place, _)) = placed.iter().find(|(place, _)| *place >= cells.len())
            && cells.iter().any(|cell| is_number(cell))
        {
            let (line, column, cells) = (line.number, *place, cells.len() - 1);
            self.miss((0, true, cells), || CsvError::TooFewColumns { line, column, cells });
        }
        Ok(None)
    }

    fn try_header(
        &mut self,
        line: &Line,
        mapping: &Mapping,
        delimiter: Delimiter,
        is_claimed: &mut bool,
    ) -> Result<Option<Layout>, CsvError> {
        let dialect = Dialect::new(delimiter, bare_stamp(&line.text).is_some());
        let header = dialect.headings(&line.text);
        let is_text = |cell: &String| !cell.is_empty() && !is_time(cell);
        if header.len() < 3 && mapping.needs_two_cells() || !header.iter().skip(1).any(is_text) {
            return Ok(None);
        }
        let mut headings = Headings { header, ..Headings::default() };
        let is_users = mapping.source.is_some();
        if !is_users && !Fit::of(mapping, &headings).is_usable() {
            return Ok(None);
        }
        let (below, first_row) = self.look_below(&dialect, headings.header.len());
        headings.below = below;
        if is_users {
            headings.above = self.rows_above(&dialect);
        }
        let fit = Fit::of(mapping, &headings);
        let has_width = |row: &Vec<String>| row.len() == headings.header.len();
        let nearness = (
            fit.named_count(),
            headings.below.is_empty() && first_row.iter().any(has_width),
            headings.header.len(),
        );
        if let Some(source) = mapping.source.as_ref().filter(|_| !fit.missing.is_empty()) {
            *is_claimed |= fit.named_count() >= fit.missing.len();
            self.miss(nearness, || CsvError::MissingColumns {
                line: line.number,
                missing: fit
                    .missing
                    .iter()
                    .map(|column| column.selector.to_string())
                    .collect::<Vec<_>>()
                    .join(" or "),
                mapping: source.clone(),
                headings: (1..filled_width(&headings.header))
                    .take(MAX_LISTED)
                    .map(|place| headings.describe(place))
                    .collect(),
            });
            return Ok(None);
        }
        if !fit.is_usable() || !fit.touches_header(&headings) {
            return Ok(None);
        }
        // A title or a comment above the real header may also list the columns' names.
        let is_header = |row: &Vec<String>| {
            let own = Fit::of(mapping, &Headings { header: row.clone(), ..Headings::default() });
            own.is_usable() && own.named_count() > 0 && (!is_users || own.missing.is_empty())
        };
        let Some(first_row) = first_row.filter(|_| !headings.below.iter().any(is_header)) else {
            self.miss((fit.placed.len(), false, 0), || CsvError::NoRows);
            return Ok(None);
        };
        // If the headings do not line up with the cells, they may be words of a remark and would shift the
        // columns.
        let must_line_up = dialect.is_aligned() || comment_in(&line.text).is_some();
        let (width, cells) = (filled_width(&headings.header), filled_width(&first_row));
        if must_line_up && first_row.len() != width && cells != width {
            let (cells, headings) = (cells - 1, width - 1);
            self.miss((fit.placed.len(), false, 1), || CsvError::Misaligned {
                line: line.number,
                cells,
                headings,
            });
            return Ok(None);
        }
        if let Some((column, places)) = fit.repeated {
            let places = places
                .iter()
                .take(MAX_LISTED)
                .map(|place| format!("{place} ({})", headings.describe(*place)));
            let (heading, places) = (column.selector.to_string(), places.collect::<Vec<_>>().join(", "));
            return Err(CsvError::RepeatedHeading { line: line.number, heading, places });
        }
        (0..=headings.below.len()).for_each(|_| self.pass_line());
        let rows = headings.above.iter().rev().take(2).chain(&headings.below);
        let stacked = rows.filter(|row| row.len() == headings.header.len()).map(|row| filled_width(row));
        let width = stacked.fold(width, usize::max);
        Layout::new(mapping, dialect, headings, &fit.placed, width, line.number).map(Some)
    }

    /// The lines of text below the next line, and the first row of numbers below those.
    fn look_below(&mut self, dialect: &Dialect, width: usize) -> (Vec<Vec<String>>, Option<Vec<String>>) {
        let mut below = Vec::new();
        while let Some(line) = self.lines.peek(below.len() + 1).filter(|_| below.len() < MAX_NEAR_LINES) {
            let cells = dialect.cells(&line.text, width);
            let mut filled = cells.iter().skip(1).filter(|cell| !cell.is_empty());
            let times = filled.clone().filter(|cell| is_time(cell)).count();
            if times >= 2 || filled.next().is_some_and(|first| is_time(first)) {
                return (below, Some(cells));
            }
            below.push(dialect.headings(&line.text));
        }
        (below, None)
    }
}

/// The result of matching a mapping's columns to a table's headings.
struct Fit<'a> {
    placed: Vec<(usize, &'a Column)>,
    missing: Vec<&'a Column>,
    /// A column that matches in several places, and those places.
    repeated: Option<(&'a Column, Vec<usize>)>,
}

impl<'a> Fit<'a> {
    fn of(mapping: &'a Mapping, headings: &Headings) -> Self {
        let mut fit = Self { placed: Vec::new(), missing: Vec::new(), repeated: None };
        for column in &mapping.columns {
            let places = headings.places(&column.selector, mapping.source.is_some());
            match places.first().filter(|place| **place < headings.header.len()) {
                Some(place) => fit.placed.push((*place, column)),
                None => fit.missing.push(column),
            }
            if places.len() > 1 {
                fit.repeated.get_or_insert((column, places));
            }
        }
        fit
    }

    fn named_count(&self) -> usize {
        self.placed.iter().filter(|(_, column)| !matches!(column.selector, Selector::Number(_))).count()
    }

    fn is_usable(&self) -> bool {
        self.placed.len() >= 2 && self.placed.iter().any(|(_, column)| column.signal == Signal::Time)
    }

    /// Whether the header line itself names the time column, or any column if the time is selected by number.
    /// This is needed because the lines around a header may match too.
    fn touches_header(&self, headings: &Headings) -> bool {
        let alone = Headings { header: headings.header.clone(), ..Headings::default() };
        let named = self.placed.iter().filter(|(_, column)| !matches!(column.selector, Selector::Number(_)));
        named.min_by_key(|(_, column)| column.signal != Signal::Time).is_some_and(|(place, column)| {
            column.selector.headings().iter().any(|heading| alone.places(heading, true).contains(place))
        })
    }
}
