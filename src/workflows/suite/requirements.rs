//! Reads a list of requirements from a CSV file.

use std::path::Path;

use csv::StringRecord;

use crate::settings::{Problem, SettingsError, read_text};

const DELIMITERS: [u8; 4] = *b",;\t|";

/// One row of the list.
#[derive(Debug, Clone, PartialEq)]
pub struct Requirement {
    pub id: String,
    pub text: String,
}

/// Reads a list of requirements. The file must have the columns `id` and `text`, and may have others.
pub fn read_requirements(path: &Path) -> Result<Vec<Requirement>, SettingsError> {
    parse(&read_text(path)?).map_err(|(line, problem)| problem.at(format_args!("{}:{line}", path.display())))
}

/// A table's delimiter, and the indices of its columns.
struct Columns {
    delimiter: u8,
    id: usize,
    text: usize,
    count: usize,
}

impl Columns {
    fn of_header(line: &str) -> Option<Self> {
        DELIMITERS.into_iter().find_map(|delimiter| {
            let headings = records(line, delimiter).next()?;
            let place = |name| headings.iter().position(|heading| bare(heading).eq_ignore_ascii_case(name));
            let count = 1 + (0..headings.len()).rfind(|place| !bare(&headings[*place]).is_empty())?;
            Some(Self { delimiter, id: place("id")?, text: place("text")?, count })
        })
    }

    /// Whether a line inside a quoted cell looks like a row, with an ID in the right column.
    fn looks_like_row(&self, line: &str) -> bool {
        let cells: Vec<_> = line.split(char::from(self.delimiter)).map(str::trim).collect();
        let is_id =
            |cell: &&str| !cell.contains(' ') && cell.contains(|letter: char| letter.is_ascii_digit());
        cells.len() >= self.count && cells.get(self.id).is_some_and(is_id)
    }
}

fn records(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes())
        .into_records()
        .flatten()
}

/// Trims a cell's whitespace, and the quotes that the CSV parser keeps after a leading blank.
fn bare(cell: &str) -> &str {
    let cell =
        cell.trim_matches(|letter: char| letter.is_whitespace() || matches!(letter, '\u{feff}' | '\x1a'));
    cell.strip_prefix('"').and_then(|cell| cell.strip_suffix('"')).unwrap_or(cell)
}

/// Parses the list; an error comes with its line number. Anything ambiguous is an error, because a lost row
/// would silently drop a requirement.
fn parse(text: &str) -> Result<Vec<Requirement>, (usize, Problem)> {
    let header = text.lines().enumerate().find_map(|(index, line)| Some((index, Columns::of_header(line)?)));
    let (skipped, columns) = header.ok_or_else(|| {
        let start: String = text.trim_start().lines().next().unwrap_or("").chars().take(80).collect();
        (
            1,
            Problem::new(
                "",
                format!("no header has the columns `id` and `text`; the file starts with {start:?}"),
                "head two columns so",
            ),
        )
    })?;
    let body = text.splitn(skipped + 2, '\n').nth(skipped + 1).unwrap_or("");
    let mut requirements = Vec::<Requirement>::new();
    let mut seen = std::collections::HashSet::new();
    for record in records(body, columns.delimiter) {
        let refuse = |what: String, remedy: &str| {
            // A record's reported position is that of the blank lines before it.
            let (line, byte) =
                record.position().map_or((0, 0), |position| (position.line(), position.byte()));
            let blank = body.bytes().skip(byte as usize).take_while(|byte| *byte == b'\n').count();
            Err((skipped + 1 + line as usize + blank, Problem::new("", what, remedy)))
        };
        let mut cells: Vec<_> = record.iter().collect();
        while cells.pop_if(|cell| bare(cell).is_empty()).is_some() {}
        let id = cells.get(columns.id).map_or("", |cell| bare(cell));
        if cells.first().is_none_or(|first| first.starts_with("# ")) || id.eq_ignore_ascii_case("id") {
            continue;
        } else if cells.iter().flat_map(|cell| cell.lines().skip(1)).any(|line| columns.looks_like_row(line))
        {
            return refuse("a quote swallows the rows below it".to_owned(), "close or remove it");
        } else if cells.len() > columns.count && columns.text + 1 < columns.count {
            let what = format!("it has {} cells under {} headings", cells.len(), columns.count);
            return refuse(what, "put its text in quotes");
        } else if id.is_empty() {
            return refuse("this row has no id".to_owned(), "give it one, or remove the row");
        } else if !seen.insert(id.to_owned()) {
            return refuse(format!("{id} is listed twice"), "give each requirement its own id");
        }
        // A last column may hold the delimiter without quotes.
        let parts = if columns.text + 1 == columns.count { usize::MAX } else { 1 };
        let parts: Vec<_> = cells.into_iter().skip(columns.text).take(parts).collect();
        let text = bare(&parts.join(&char::from(columns.delimiter).to_string())).to_owned();
        requirements.push(Requirement { id: id.to_owned(), text });
    }
    if requirements.is_empty() {
        return Err((
            skipped + 1,
            Problem::new("", "no requirement follows the header", "add a row for each"),
        ));
    }
    Ok(requirements)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_as_people_save_them_read_as_the_clean_one() {
        let expected = [("R-1", "Settles, fast"), ("R-2", "Holds")]
            .map(|(id, text)| Requirement { id: id.to_owned(), text: text.to_owned() });
        for text in [
            "id,text\nR-1,\"Settles, fast\"\nR-2,Holds",
            "id, text,\nR-1, Settles, fast,\n\n,,\n# Tension\nid,text\nR-2 , \"Holds\"\n",
            "Spec \"B\n\nOwner;Text;ID\nme;Settles, fast;R-1\n;Holds;R-2\n",
        ] {
            assert_eq!(parse(text).unwrap(), expected, "{text}");
        }
    }

    #[test]
    fn a_list_that_may_have_lost_a_row_is_refused_with_its_line() {
        for (text, line, cause) in [
            ("key,text\nR-1,a", 1, "`id` and `text`"),
            ("id,text\n", 1, "no requirement"),
            ("id,text\nR-1,\"a\nR-2,b\n", 2, "swallows"),
            ("title\nid,text\nR-1,a\n\nR-1,b\n", 5, "twice"),
            ("id,text\n,a\n", 2, "no id"),
            ("text,id\na,b,R-1\n", 2, "3 cells"),
        ] {
            let (found, problem) = parse(text).unwrap_err();
            assert!(found == line && problem.what.contains(cause), "{text}: {found}: {problem}");
        }
    }
}
