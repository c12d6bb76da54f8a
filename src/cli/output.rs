//! Results go to standard output, everything else to standard error.
//!
//! `println!` panics on a closed pipe, which must not get between a table and its safe stop.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};

use serde::Serialize;

pub fn result(text: impl Display) {
    let _ = writeln!(stdout(), "{text}");
}

pub fn json(value: &impl Serialize) {
    let _ = serde_json::to_writer_pretty(stdout().lock(), value);
    result("");
}

/// The first column goes to the left, and the others to the right.
pub fn table(rows: impl IntoIterator<Item = Vec<String>>) {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
    for row in &rows {
        let cells = row.iter().enumerate().map(|(column, cell)| match (column, width(column).unwrap_or(0)) {
            (0, width) => format!("{cell:width$}"),
            (_, width) => format!("  {cell:>width$}"),
        });
        result(cells.collect::<String>());
    }
}

pub fn notice(text: impl Display) {
    let _ = writeln!(stderr(), "{text}");
}
