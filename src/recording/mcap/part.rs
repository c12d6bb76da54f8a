//! One MCAP file being written.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use mcap::records::{MessageHeader, Metadata};
use mcap::{McapResult, WriteOptions, Writer};
use serde_json::Value;
use strum::IntoEnumIterator;

use super::messages::{HEADER, Topic};
use crate::recording::{Header, RECORDING_FILE, RecordingError};
use crate::signals::ShadowSample;

/// The writer keeps an index entry for each chunk, so small chunks would make memory grow.
const CHUNK_BYTES: u64 = 512 * 1024;

/// Parts count from 1.
pub fn part_name(number: u32) -> String {
    if number == 1 { RECORDING_FILE.to_owned() } else { format!("run.{number:04}.mcap") }
}

pub struct Part {
    pub number: u32,
    pub path: PathBuf,
    /// Of the messages so far, with their framing.
    pub bytes: u64,
    writer: Writer<BufWriter<File>>,
    file: File,
    /// In the order of [`Topic`], whose last only a run with a shadow twin has.
    channels: Vec<u16>,
}

impl Part {
    pub fn create(dir: &Path, header: &Header, number: u32) -> Result<Self, RecordingError> {
        let path = dir.join(part_name(number));
        let file = File::create_new(&path).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => RecordingError::Exists(dir.to_owned()),
            _ => RecordingError::write(&path, error),
        })?;
        Self::begin(file, &path, header, number).map_err(|error| RecordingError::write(&path, error))
    }

    fn begin(file: File, path: &Path, header: &Header, number: u32) -> Result<Self, Box<dyn Error>> {
        // Without seeking a chunk reaches the file whole and with its checksum, or as a clean cut.
        let writer = WriteOptions::new()
            .library(format!("tiptilt {}", header.version))
            .chunk_size(Some(CHUNK_BYTES))
            .disable_seeking(true)
            .calculate_data_section_crc(false)
            .create(BufWriter::new(file.try_clone()?))?;
        let mut part = Self { number, path: path.to_owned(), bytes: 0, writer, file, channels: Vec::new() };
        part.writer
            .write_metadata(&Metadata { name: HEADER.into(), metadata: header.to_metadata(number)? })?;
        let has_shadow = header.signals.added().any(|signal| ShadowSample::is_signal(signal.into()));
        for topic in Topic::iter().filter(|topic| has_shadow || *topic != Topic::Shadow) {
            let channel = part.add_channel(topic.into(), &topic.schema(&header.signals))?;
            part.channels.push(channel);
        }
        part.writer.flush()?;
        Ok(part)
    }

    fn add_channel(&mut self, name: &str, schema: &Value) -> McapResult<u16> {
        let schema = self.writer.add_schema(
            &format!("tiptilt.{name}"),
            "jsonschema",
            schema.to_string().as_bytes(),
        )?;
        self.writer.add_channel(schema, &format!("/{name}"), "json", &BTreeMap::new())
    }

    pub fn channel(&self, topic: Topic) -> u16 {
        self.channels[topic as usize]
    }

    pub fn write(&mut self, header: &MessageHeader, message: &[u8]) -> Result<(), RecordingError> {
        const FRAMING_BYTES: u64 = 47;
        self.bytes += message.len() as u64 + FRAMING_BYTES;
        self.writer.write_to_known_channel(header, message).map_err(|error| self.failure(error))
    }

    pub fn sync(&mut self) -> Result<(), RecordingError> {
        self.writer.flush().map_err(|error| self.failure(error))?;
        self.sync_file()
    }

    pub fn sync_file(&self) -> Result<(), RecordingError> {
        self.file.sync_data().map_err(|error| self.failure(error))
    }

    /// Writes a last metadata record of one field, and the index. Nothing may be written afterwards.
    pub fn close(&mut self, record: &str, key: &str, value: String) -> Result<(), RecordingError> {
        let metadata = Metadata { name: record.to_owned(), metadata: [(key.to_owned(), value)].into() };
        let closed = self.writer.write_metadata(&metadata).and_then(|()| self.writer.finish());
        closed.map(drop).map_err(|error| self.failure(error))
    }

    fn failure(&self, cause: impl std::fmt::Display) -> RecordingError {
        RecordingError::write(&self.path, cause)
    }
}
