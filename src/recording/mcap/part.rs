//! Writes one MCAP file.

use std::collections::BTreeMap;
use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, ErrorKind};
use std::path::{Path, PathBuf};

use mcap::records::{MessageHeader, Metadata};
use mcap::{Compression, McapResult, WriteOptions, Writer};
use strum::IntoEnumIterator;

use super::messages::{HEADER, Topic};
use crate::recording::{Header, RECORDING_FILE, RecordingError};
use crate::signals::{ShadowSample, SignalTable};

/// The chunk size. The writer keeps an index entry for each chunk, so small chunks would make its memory
/// grow. Large ones need more memory to compress, and come out hardly smaller.
const CHUNK_BYTES: u64 = 256 * 1024;
/// The compression level. Higher ones are slower and no smaller, because most of a recording is the digits of
/// noise.
const ZSTD_LEVEL: u32 = 1;

/// The file name of a part. Parts are numbered from 1.
pub fn part_name(number: u32) -> String {
    if number == 1 { RECORDING_FILE.to_owned() } else { format!("run.{number:04}.mcap") }
}

pub struct Part {
    pub number: u32,
    pub path: PathBuf,
    /// The size of the messages so far, with their framing and before compression.
    pub bytes: u64,
    writer: Writer<BufWriter<File>>,
    file: File,
    signals: SignalTable,
    /// The channel IDs, in the order of [`Topic`]. Only a run with a shadow twin has the last one. It is
    /// empty until the first message.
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
        // Without seeking, a chunk reaches the file either complete with its checksum, or cleanly truncated.
        let writer = WriteOptions::new()
            .library(format!("tiptilt {}", header.version))
            .chunk_size(Some(CHUNK_BYTES))
            .disable_seeking(true)
            .compression(Some(Compression::Zstd))
            .compression_level(ZSTD_LEVEL)
            .compression_threads(0)
            .create(BufWriter::new(file.try_clone()?))?;
        let signals = header.signals.clone();
        let mut part =
            Self { number, path: path.to_owned(), bytes: 0, writer, file, signals, channels: Vec::new() };
        part.writer
            .write_metadata(&Metadata { name: HEADER.into(), metadata: header.to_metadata(number)? })?;
        part.writer.flush()?;
        Ok(part)
    }

    /// Adds the channels, in the same chunk as the first message. A chunk without a message is dated 1970,
    /// and viewers would start the run there.
    fn add_channels(&mut self) -> McapResult<()> {
        let has_shadow = self.signals.added().any(|signal| ShadowSample::is_signal(signal.into()));
        for topic in Topic::iter().filter(|topic| has_shadow || *topic != Topic::Shadow) {
            let (name, schema) = (<&str>::from(topic), topic.schema(&self.signals).to_string());
            let schema =
                self.writer.add_schema(&format!("tiptilt.{name}"), "jsonschema", schema.as_bytes())?;
            self.channels.push(self.writer.add_channel(
                schema,
                &format!("/{name}"),
                "json",
                &BTreeMap::new(),
            )?);
        }
        Ok(())
    }

    pub fn write(
        &mut self,
        topic: Topic,
        sequence: u32,
        log_time: u64,
        message: &[u8],
    ) -> Result<(), RecordingError> {
        const FRAMING_BYTES: u64 = 47;
        if self.channels.is_empty() {
            self.add_channels().map_err(|error| self.failure(error))?;
        }
        self.bytes += message.len() as u64 + FRAMING_BYTES;
        let channel_id = self.channels[topic as usize];
        let header = MessageHeader { channel_id, sequence, log_time, publish_time: log_time };
        self.writer.write_to_known_channel(&header, message).map_err(|error| self.failure(error))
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
