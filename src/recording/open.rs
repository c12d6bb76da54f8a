//! Reads a log from a recording or a CSV file, whichever a path holds.

use std::path::Path;

use super::csv::Content;
use super::{Log, Mapping, Reader, Record, RecordingError, RunClock, csv, is_mcap};
use crate::signals::{Entry, Outcome, ShadowSample, Signal, SignalTable};

impl Log {
    /// Reads the `wanted` signals of a run from time zero on, or of a CSV file, which `mappings` may
    /// describe. `progress` receives the fraction read, from 0 to 1.
    pub fn open(
        path: &Path,
        wanted: &[Signal],
        mappings: &[Mapping],
        progress: &dyn Fn(f64),
    ) -> Result<Self, RecordingError> {
        if is_recording(path) {
            read_recording(path, wanted, progress)
        } else {
            csv::read(path, Content::Measured, wanted, mappings, progress)
        }
    }

    /// Like [`Self::open`], for a trajectory to follow. A position of zero is then valid, and no row may be
    /// skipped.
    pub fn open_plan(path: &Path, wanted: &[Signal]) -> Result<Self, RecordingError> {
        if is_recording(path) {
            read_recording(path, wanted, &|_| {})
        } else {
            csv::read(path, Content::Planned, wanted, &[], &|_| {})
        }
    }
}

/// The signals that a tolerance or mapping file may name for these logs: the built-in ones, the shadow
/// twin's, and those of each recording. A log that fails to open is ignored here, and reported when it is
/// read.
pub fn known_signals<'a>(logs: impl IntoIterator<Item = &'a Path>) -> SignalTable {
    let mut known = SignalTable::default();
    let _ = ShadowSample::add_signals(&mut known);
    for reader in logs.into_iter().filter(|path| is_recording(path)).flat_map(Reader::open) {
        known.include(&reader.header().signals);
    }
    known
}

/// The one field of a run's summary that a log keeps.
#[derive(serde::Deserialize)]
struct StoredOutcome {
    outcome: Outcome,
}

fn is_recording(path: &Path) -> bool {
    path.is_dir() || path.extension().is_some_and(|extension| extension == "mcap") || is_mcap(path)
}

fn read_recording(path: &Path, wanted: &[Signal], progress: &dyn Fn(f64)) -> Result<Log, RecordingError> {
    let mut reader = Reader::open(path)?.rows_only();
    let header = reader.header().clone();
    let kept: Vec<_> = wanted.iter().filter_map(|signal| header.signals.find(*signal)).collect();
    let mut log = Log::new(&path.display().to_string(), Some(header), &kept);
    let mut run_clock = RunClock::default();
    reader.visit(progress, |record| {
        if let Record::Entry(Entry::Tick(tick)) = record
            && let Some(t_s) = run_clock.observe(&tick)
        {
            log.push(t_s, &tick.row);
        }
    })?;
    log.warnings = reader.condition().warnings();
    let summary = reader.summary().and_then(|json| serde_json::from_str::<StoredOutcome>(json).ok());
    log.outcome = Some(summary.map_or(Outcome::Aborted, |summary| summary.outcome));
    if !run_clock.has_started() {
        let why = log.warnings.first().map_or("`tiptilt report` says why", String::as_str);
        let what = format!("has no cycle from time zero on ({why}); `tiptilt export` gives what there is");
        return Err(RecordingError::content(path, what));
    }
    Ok(log)
}
