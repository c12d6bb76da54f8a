//! What an operator who is present adds to a run.

use std::sync::{Arc, Mutex};

use crate::plants::hardware::locked;

/// Clones share their notes.
#[derive(Debug, Clone, Default)]
pub struct Attendance {
    /// The load cell's reading that counts as zero.
    pub tare_n: Option<f64>,
    /// The recording goes on in a new file at this size.
    pub part_limit_bytes: Option<u64>,
    tray: Arc<Mutex<Tray>>,
}

#[derive(Debug, Default)]
struct Tray {
    notes: Vec<String>,
}

impl Attendance {
    pub fn new(tare_n: Option<f64>, part_limit_bytes: u64) -> Self {
        Self { tare_n, part_limit_bytes: Some(part_limit_bytes), tray: Arc::default() }
    }

    /// It is written with the next cycle, if there is one.
    pub fn note(&self, text: String) {
        locked(&self.tray).notes.push(text);
    }

    pub fn has_unwritten_notes(&self) -> bool {
        !locked(&self.tray).notes.is_empty()
    }

    pub(super) fn take_notes(&self) -> Vec<String> {
        std::mem::take(&mut locked(&self.tray).notes)
    }
}
