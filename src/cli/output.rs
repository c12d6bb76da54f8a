//! Results go to standard output, everything else to standard error.
//!
//! `println!` panics on a closed pipe, which must not get between a table and its safe stop.

use std::fmt::Display;
use std::io::{Write, stderr, stdout};
use std::path::Path;

use serde::Serialize;

use super::Failure;
use crate::recording;
use crate::recording::{RECORDING_FILE, REPORT_FILE, SUMMARY_FILE};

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

/// A slip in `flag`, such as a shell pattern right after it, must not cost settings or a run.
pub fn refuse_precious(path: &Path, flag: &str) -> Result<(), Failure> {
    let is_settings = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml"));
    let is_of_a_run = [SUMMARY_FILE, REPORT_FILE].iter().any(|file| path.ends_with(file))
        && path.with_file_name(RECORDING_FILE).exists();
    let reasons = [
        (recording::is_mcap(path), "is a recording"),
        (is_of_a_run, "belongs to a run"),
        (is_settings, "is a settings file"),
    ];
    match reasons.into_iter().find(|(applies, _)| *applies) {
        Some((_, what)) => {
            Err(Failure::bad_input(format_args!("{} {what}; give {flag} another name", path.display())))
        }
        None => Ok(()),
    }
}
