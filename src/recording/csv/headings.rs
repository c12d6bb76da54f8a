//! The lines of text around a table's header, and the columns that they name.

use super::mapping::Selector;
use super::units::{factor_of, name_and_unit};

/// A table's heading lines, as rows of cells. Cell 0 of each is a serial terminal's timestamp.
#[derive(Debug, Default)]
pub struct Headings {
    /// The lines before the header, from the top.
    pub above: Vec<Vec<String>>,
    /// The header, which is empty for a log without one.
    pub header: Vec<String>,
    /// The lines between the header and the first row.
    pub below: Vec<Vec<String>>,
}

/// The ways of matching a heading to a wanted name, strictest first, because a log may have both `t` and `T`.
const LIKENESSES: [fn(&str, &str) -> bool; 4] = [
    |heading, wanted| heading == wanted,
    |heading, wanted| !wanted.contains('*') && same_name(heading, wanted),
    |heading, wanted| {
        name_and_unit(heading).is_some_and(|(name, _)| !wanted.contains('*') && same_name(name, wanted))
    },
    |heading, wanted| wanted.strip_prefix('*').is_some_and(|end| heading.ends_with(end)),
];

impl Headings {
    /// The indices of the columns that match. Only a user's mapping is `lenient`, which ignores units and
    /// also searches the other heading rows.
    pub fn places(&self, selector: &Selector, lenient: bool) -> Vec<usize> {
        let names = match selector {
            Selector::Number(place) => return vec![usize::from(*place)],
            Selector::Heading(name) => std::slice::from_ref(name),
            Selector::Stacked(names) => names,
        };
        let in_header = |place: usize| vec![self.header[place].as_str()];
        let in_stack = |place: usize| self.stack(place);
        let likenesses = if lenient { &LIKENESSES[..] } else { &LIKENESSES[1..2] };
        let search = |of: &dyn Fn(usize) -> Vec<_>| {
            let fitting = |count: usize| -> Vec<usize> {
                let has = |headings: &[&str], name: &str| {
                    headings.iter().any(|heading| likenesses[..count].iter().any(|is| is(heading, name)))
                };
                (1..self.header.len())
                    .filter(|place| names.iter().all(|name| has(&of(*place), name)))
                    .collect()
            };
            (1..=likenesses.len()).map(fitting).find(|places| !places.is_empty())
        };
        let stacked = || (lenient && names.len() > 1).then(|| search(&in_stack))?;
        let beneath =
            |place: usize| self.below.iter().filter_map(|row| Some(row.get(place)?.as_str())).collect();
        search(&in_header).or_else(stacked).or_else(|| lenient.then(|| search(&beneath))?).unwrap_or_default()
    }

    /// The lines directly above the header, back to the nearest blank one, from the top.
    fn upper_rows(&self) -> &[Vec<String>] {
        &self.above[self.above.iter().rposition(|row| is_blank(row)).map_or(0, |blank| blank + 1)..]
    }

    /// A column's headings from the top. A heading with another beneath it spans the empty cells to its right.
    fn stack(&self, place: usize) -> Vec<&str> {
        let rows: Vec<_> = self.upper_rows().iter().chain([&self.header]).chain(&self.below).collect();
        let lowest = rows.iter().rposition(|row| !cell(row, place).is_empty()).unwrap_or(0);
        let spanning = rows.iter().take(lowest + 1).filter_map(|row| {
            (1..=place).rev().map(|place| cell(row, place)).find(|heading| !heading.is_empty())
        });
        spanning.collect()
    }

    /// Names a column for a message. If several have the same heading, the headings above it are added.
    pub fn describe(&self, place: usize) -> String {
        let own = cell(&self.header, place);
        let mut namesakes = (1..self.header.len()).filter(|other| cell(&self.header, *other) == own);
        if namesakes.nth(1).is_none() {
            return own.to_owned();
        }
        // Skip Motive's long identifiers, which mean nothing to a reader.
        self.stack(place).into_iter().filter(|heading| heading.len() < 32).collect::<Vec<_>>().join(" / ")
    }

    /// The cell after `key` in a line above the header, as in `Delta_X,0.05`.
    pub fn metadata(&self, key: &str) -> Option<&str> {
        let pairs = self.above.iter().rev().flat_map(|row| row.windows(2));
        pairs.filter(|pair| pair[0] == key).map(|pair| pair[1].as_str()).next()
    }

    /// The frame rate, which Vicon writes on a line of its own and other tools write after a key.
    pub fn frame_rate(&self) -> Option<&str> {
        let alone = self.upper_rows().iter().filter(|row| row.iter().skip(2).all(String::is_empty));
        let number = alone.map(|row| cell(row, 1)).rfind(|cell| cell.parse::<f64>().is_ok());
        number.or(self.metadata("FREQUENCY")).or(self.metadata("Export Frame Rate"))
    }

    /// The unit that the file states for a column, and its conversion factor, if it converts to `ours`.
    pub fn stated_unit(&self, place: usize, ours: &str) -> Option<(&str, f64)> {
        let beneath = self.below.iter().map(|row| {
            let unit = cell(row, place);
            unit.split_once(':').map_or(unit, |(_, unit)| unit).trim_matches([' ', '(', ')', '[', ']'])
        });
        let in_heading = name_and_unit(cell(&self.header, place)).map(|(_, unit)| unit);
        let mut units = beneath.chain(in_heading).chain(self.metadata("Length Units"));
        units.find_map(|unit| Some((unit, factor_of(unit, ours)?)))
    }
}

/// A row's cell, or an empty string beyond the row's end.
pub fn cell(row: &[String], place: usize) -> &str {
    row.get(place).map_or("", String::as_str)
}

pub fn is_blank(row: &[String]) -> bool {
    row.iter().skip(1).all(String::is_empty)
}

/// The number of cells up to the last non-empty one, including the timestamp's.
pub fn filled_width(row: &[String]) -> usize {
    row.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

/// Whether two names match, ignoring case, spaces and punctuation: `X (m)` matches `x_m`.
pub fn same_name(a: &str, b: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    a == b || letters(a).next().is_some() && letters(a).eq(letters(b))
}
