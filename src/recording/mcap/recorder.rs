//! Writes a run to its folder, on whichever thread calls it.

use std::fs::{self, File};
use std::mem;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;

use super::cycle_message::CycleMessage;
use super::messages::{self, CONTINUED, SUMMARY, Topic};
use super::part::{Part, part_name};
use super::row_message;
use crate::recording::{Header, Note, REPORT_FILE, RecordingError, SUMMARY_FILE};
use crate::signals::{Entry, ShadowSample, Tick};

/// Writes a run's recording. After an error every later call fails too, and the file reads as truncated at
/// its last complete message.
pub struct Recorder {
    dir: PathBuf,
    header: Header,
    part: Part,
    part_limit_bytes: u64,
    /// The loop's clock at the first message, which corresponds to `header.started_at`.
    origin_s: Option<f64>,
    /// The index of the cycle that was written last.
    index: u64,
    /// Whether files are synced to disk. The first `sync` sets this; a lockstep run does not wait for the
    /// disk.
    durable: bool,
    failure: Option<String>,
    message: Vec<u8>,
}

impl Recorder {
    /// Starts a recording. The folder is created if needed, and must not already hold a run.
    pub fn create(dir: &Path, header: &Header) -> Result<Self, RecordingError> {
        if [SUMMARY_FILE, REPORT_FILE].iter().any(|file| dir.join(file).exists()) {
            return Err(RecordingError::Exists(dir.to_owned()));
        }
        fs::create_dir_all(dir).map_err(|error| RecordingError::write(dir, error))?;
        Ok(Self {
            part: Part::create(dir, header, 1)?,
            dir: dir.to_owned(),
            header: header.clone(),
            part_limit_bytes: u64::MAX,
            origin_s: None,
            index: 0,
            durable: false,
            failure: None,
            message: Vec::new(),
        })
    }

    /// Starts a new file, between two cycles, whenever the current one reaches this size before compression.
    pub fn split_at_bytes(self, part_limit_bytes: u64) -> Self {
        Self { part_limit_bytes, ..self }
    }

    pub fn write(&mut self, entry: &Entry) -> Result<(), RecordingError> {
        self.attempt(|this| match entry {
            Entry::Tick(tick) => this.write_tick(tick),
            Entry::Request { index, clock_s, request } => this.put(
                Topic::Requests,
                *clock_s,
                &json!({"index": index, "clock_s": clock_s, "request": request}),
            ),
            Entry::Injection { index, clock_s, injection } => this.put(
                Topic::Injections,
                *clock_s,
                &json!({"index": index, "clock_s": clock_s, "injection": injection}),
            ),
            Entry::Event { index, clock_s, event } => this.put(
                Topic::Events,
                *clock_s,
                &json!({"index": index, "clock_s": clock_s, "detail": event}),
            ),
            Entry::Dropped { clock_s, count } => {
                this.put(Topic::Dropped, *clock_s, &json!({"clock_s": clock_s, "count": count}))
            }
        })
    }

    pub fn note(&mut self, note: &Note) -> Result<(), RecordingError> {
        self.attempt(|this| this.put(Topic::Notes, note.clock_s, note))
    }

    /// Syncs the recording, so that everything written so far survives `kill -9` and a power cut.
    pub fn sync(&mut self) -> Result<(), RecordingError> {
        if !mem::replace(&mut self.durable, true) {
            self.sync_folder();
        }
        self.attempt(|this| this.part.sync())
    }

    /// Writes the summary and closes the recording. Without this, the recording reads as truncated.
    pub fn finish(mut self, summary: &impl Serialize) -> Result<(), RecordingError> {
        let text =
            serde_json::to_string(summary).map_err(|error| RecordingError::write(&self.part.path, error))?;
        self.attempt(|this| this.close_part(SUMMARY, "json", text))
    }

    fn attempt(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<(), RecordingError>,
    ) -> Result<(), RecordingError> {
        if let Some(cause) = &self.failure {
            return Err(RecordingError::write(&self.part.path, cause));
        }
        work(self).inspect_err(|error| {
            self.failure = Some(match error {
                RecordingError::Write { cause, .. } => cause.clone(),
                other => other.to_string(),
            });
        })
    }

    fn write_tick(&mut self, tick: &Tick) -> Result<(), RecordingError> {
        if self.part.bytes >= self.part_limit_bytes {
            let number = self.part.number + 1;
            self.close_part(CONTINUED, "next", part_name(number))?;
            self.part = Part::create(&self.dir, &self.header, number)?;
            self.sync_folder();
        }
        self.index = tick.index;
        self.put(Topic::Cycle, tick.clock_s, &CycleMessage::from(tick))?;
        let signals = self.header.signals.clone();
        self.send(Topic::Signals, tick.clock_s, |out| {
            row_message::encode(tick.clock_s, &signals, &tick.row, out)
        })?;
        match ShadowSample::read(&signals, &tick.row) {
            Some(sample) => self.put(Topic::Shadow, tick.clock_s, &messages::shadow(tick.clock_s, &sample)),
            None => Ok(()),
        }
    }

    fn close_part(&mut self, record: &str, key: &str, value: String) -> Result<(), RecordingError> {
        self.part.close(record, key, value)?;
        if self.durable { self.part.sync_file() } else { Ok(()) }
    }

    /// Syncs the folder, so that the file's name is durable. Some file systems cannot, which is no reason to
    /// stop a run.
    fn sync_folder(&self) {
        let _ = File::open(&self.dir).and_then(|folder| folder.sync_all());
    }

    fn put(&mut self, topic: Topic, clock_s: f64, message: &impl Serialize) -> Result<(), RecordingError> {
        self.send(topic, clock_s, |out| serde_json::to_writer(out, message))
    }

    fn send(
        &mut self,
        topic: Topic,
        clock_s: f64,
        encode: impl FnOnce(&mut Vec<u8>) -> serde_json::Result<()>,
    ) -> Result<(), RecordingError> {
        self.message.clear();
        encode(&mut self.message).map_err(|error| RecordingError::write(&self.part.path, error))?;
        let elapsed_ns = ((clock_s - *self.origin_s.get_or_insert(clock_s)) * 1e9).round() as u64;
        let log_time =
            u64::try_from(self.header.started_at.as_nanosecond()).unwrap_or(0).saturating_add(elapsed_ns);
        self.part.write(topic, self.index as u32, log_time, &self.message)
    }
}
