//! Writes a run down as it happens.

use std::path::{Path, PathBuf};

use super::Attendance;
use super::report::{Trace, write_results};
use super::runtime::{Consumer, Lap};
use super::verdict::Summary;
use crate::recording::{Header, Note, Recorder, RecordingError};
use crate::signals::{Entry, ShadowSample, SignalTable};

/// Leaves time for the disk within the one second that `kill -9` or a power cut may cost.
const SYNC_INTERVAL_S: f64 = 0.5;

/// Fills a run's folder.
pub struct Scribe {
    dir: PathBuf,
    recorder: Recorder,
    trace: Trace,
    signals: SignalTable,
    shadow_warns: bool,
    attendance: Attendance,
    /// `None` in lockstep, where a lost run is quicker to repeat than to sync.
    next_sync_s: Option<f64>,
    failure: Option<RecordingError>,
}

impl Scribe {
    pub fn create(dir: &Path, header: &Header, is_real_time: bool) -> Result<Self, RecordingError> {
        let mut recorder = Recorder::create(dir, header)?;
        if is_real_time {
            // A full disk shows here, before anything moves.
            recorder.sync()?;
        }
        let next_sync_s = is_real_time.then_some(0.0);
        Ok(Self {
            dir: dir.to_owned(),
            recorder,
            trace: Trace::default(),
            signals: header.signals.clone(),
            shadow_warns: false,
            attendance: Attendance::default(),
            next_sync_s,
            failure: None,
        })
    }

    pub fn attended(self, attendance: &Attendance) -> Self {
        let recorder = self.recorder.split_at_bytes(attendance.part_limit_bytes.unwrap_or(u64::MAX));
        Self { recorder, attendance: attendance.clone(), ..self }
    }

    /// Closes the recording and writes the summary and the report. Each is tried whatever became of the others.
    pub fn finish(self, header: &Header, summary: &Summary) -> Result<(), RecordingError> {
        let closed = self.recorder.finish(summary);
        closed.and(write_results(&self.dir, header, summary, &self.trace))
    }

    fn write(&mut self, entry: &Entry) -> Result<(), RecordingError> {
        self.recorder.write(entry)?;
        if let Entry::Tick(tick) = entry {
            let warning = ShadowSample::read(&self.signals, &tick.row).filter(|sample| sample.warning);
            let is_new = !std::mem::replace(&mut self.shadow_warns, warning.is_some());
            let warning = warning.filter(|_| is_new).map(|sample| sample.to_string());
            warning.iter().for_each(|text| tracing::warn!("{text}"));
            for text in warning.into_iter().chain(self.attendance.take_notes()) {
                self.note(&Note { clock_s: tick.clock_s, text })?;
            }
        }
        match (entry, &mut self.next_sync_s) {
            (Entry::Tick(tick), Some(next_s)) if tick.clock_s >= *next_s => {
                *next_s = tick.clock_s + SYNC_INTERVAL_S;
                self.recorder.sync()
            }
            _ => Ok(()),
        }
    }

    fn note(&mut self, note: &Note) -> Result<(), RecordingError> {
        self.trace.note(note);
        self.recorder.note(note)
    }
}

impl Consumer for Scribe {
    fn consume(&mut self, entry: &Entry, _: Option<Lap>) {
        self.trace.observe(entry);
        if self.failure.is_none() {
            self.failure = self.write(entry).inspect_err(|error| tracing::error!("{error}")).err();
        }
    }

    fn has_failed(&self) -> bool {
        self.failure.is_some()
    }
}
