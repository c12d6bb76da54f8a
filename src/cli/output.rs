//! Terminal output. Results go to standard output, and everything else to standard error.
//!
//! `println!` panics on a failed write, which could prevent a safe stop. Here the first failure is reported
//! and remembered instead, and sets the exit code at the end.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write, stdout};
use std::path::Path;
use std::sync::OnceLock;

use serde::Serialize;

use super::exit::Failure;
use super::stderr::{self, Stderr};
use crate::recording;
use crate::recording::{RECORDING_FILE, REPORT_FILE, SUMMARY_FILE};

/// The first error in writing to standard output.
static WRITE_ERROR: OnceLock<ErrorKind> = OnceLock::new();

pub fn result(text: impl Display) {
    print(|| writeln!(stdout(), "{text}"));
}

pub fn json(value: &impl Serialize) {
    print(|| serde_json::to_writer_pretty(stdout().lock(), value).map_err(io::Error::from));
    result("");
}

/// Calls `write` to write to standard output. Standard error is flushed first, to keep the two in order.
pub fn print(write: impl FnOnce() -> io::Result<()>) {
    if has_ended() {
        return;
    }
    stderr::flush();
    if let Err(error) = write().and_then(|()| stdout().flush())
        && WRITE_ERROR.set(error.kind()).is_ok()
        && has_failed()
    {
        notice(format_args!("error: cannot write to standard output: {error}"));
    }
}

/// Whether a write to standard output has failed, a closed pipe included.
pub fn has_ended() -> bool {
    WRITE_ERROR.get().is_some()
}

/// Whether a result was lost. A closed pipe does not count: a reader such as `head` closes it on purpose.
pub fn has_failed() -> bool {
    WRITE_ERROR.get().is_some_and(|kind| *kind != ErrorKind::BrokenPipe)
}

/// Prints a table, with the first column aligned left and the others aligned right.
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
    let _ = writeln!(Stderr, "{text}");
}

/// Refuses an output path that would overwrite settings or a run, as a shell glob right after `flag` could.
pub fn refuse_overwrite(path: &Path, flag: &str) -> Result<(), Failure> {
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
