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

pub fn notice(text: impl Display) {
    let _ = writeln!(stderr(), "{text}");
}
