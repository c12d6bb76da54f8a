//! Reads one MCAP file sequentially, without using its index.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use mcap::McapError;
use mcap::records::{Record, op};
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};

use crate::recording::RecordingError;

/// The largest record. It is far more than tiptilt writes, and keeps a damaged length from exhausting memory.
const MAX_RECORD_BYTES: usize = 256 << 20;

pub struct McapFile {
    pub path: PathBuf,
    /// Bytes read so far.
    pub position: u64,
    /// The program that wrote the file, according to its header.
    pub library: String,
    /// Whether reading stopped at corrupt bytes, as opposed to missing ones.
    pub damaged: bool,
    /// Whether the data section has been read to its end, so that only the index is left.
    pub is_read: bool,
    /// The opcode of the latest record.
    latest: u8,
    message_count: u64,
    file: BufReader<File>,
    reader: LinearReader,
    /// The position at which the last complete record or chunk ended. It is `None` once reading has returned
    /// there, or has passed the data section.
    whole_until: Option<u64>,
    body: Vec<u8>,
}

impl McapFile {
    pub fn open(path: &Path) -> Result<Self, RecordingError> {
        let checked = options().with_prevalidate_chunk_crcs(true).with_validate_data_section_crc(true);
        Self::open_with(path, checked.with_validate_summary_section_crc(true))
    }

    /// Opens the file without decompressing its chunks, for a quick search of the records between them.
    pub fn skim(path: &Path) -> Result<Self, RecordingError> {
        Self::open_with(path, options().with_emit_chunks(true))
    }

    fn open_with(path: &Path, options: LinearReaderOptions) -> Result<Self, RecordingError> {
        let file = BufReader::new(File::open(path).map_err(|error| RecordingError::read(path, error))?);
        let mut this = Self {
            path: path.to_owned(),
            position: 0,
            library: String::new(),
            damaged: false,
            is_read: false,
            latest: 0,
            message_count: 0,
            file,
            reader: LinearReader::new_with_options(options),
            whole_until: None,
            body: Vec::new(),
        };
        let Some(Ok(Record::Header(header))) =
            this.next_record()?.map(|(opcode, body)| mcap::parse_record(opcode, body))
        else {
            let what = "is not an MCAP recording; give a run's folder or its run.mcap";
            return Err(RecordingError::content(path, what));
        };
        (this.library, this.whole_until) = (header.library, Some(this.position));
        Ok(this)
    }

    /// Whether a record is valid at this point. No checksum covers a chunk's opcode, so a chunk with a
    /// corrupt one would otherwise be skipped silently.
    fn admits(&mut self, opcode: u8) -> bool {
        let latest = std::mem::replace(&mut self.latest, opcode);
        self.message_count += u64::from(opcode == op::MESSAGE);
        self.is_read |= opcode == op::DATA_END;
        match opcode {
            op::MESSAGE => !self.is_read,
            op::MESSAGE_INDEX => {
                // The entries follow two bytes of channel ID and four bytes of length.
                let entry_bytes =
                    self.body.get(2..6).and_then(|bytes| bytes.try_into().ok()).map(u32::from_le_bytes);
                (op::SCHEMA..=op::MESSAGE_INDEX).contains(&latest)
                    && entry_bytes
                        .is_some_and(|bytes| bytes % 16 == 0 && bytes as usize + 6 <= self.body.len())
            }
            op::STATISTICS => matches!(
                mcap::parse_record(opcode, &self.body),
                Ok(Record::Statistics(statistics)) if statistics.message_count == self.message_count
            ),
            // MCAP reserves these opcodes, and leaves the higher ones to applications.
            0x10..0x80 => false,
            _ => true,
        }
    }

    /// The next record's opcode and body, or `None` at the end, at a truncation or at damage.
    pub fn next_record(&mut self) -> Result<Option<(u8, &[u8])>, RecordingError> {
        loop {
            let read = match self.reader.next_event() {
                // A power cut can leave zeros where the file had grown but was not yet written.
                None | Some(Ok(LinearReadEvent::Record { opcode: 0, .. })) => return Ok(None),
                Some(Ok(LinearReadEvent::Record { opcode, data })) => {
                    data.clone_into(&mut self.body);
                    self.damaged = !self.admits(opcode);
                    self.whole_until = self.whole_until.and(Some(self.position)).filter(|_| !self.is_read);
                    return Ok((!self.damaged).then_some((opcode, &self.body)));
                }
                Some(Ok(LinearReadEvent::ReadRequest(bytes))) => self.feed(bytes),
                Some(Err(McapError::UnexpectedEof)) => match self.whole_until.take() {
                    Some(position) => self.reread_unchecked(position),
                    None => return Ok(None),
                },
                Some(Err(McapError::UnsupportedCompression(name))) => {
                    let what = format!(
                        "is damaged, or compressed with {name:?}, which tiptilt does not read; use zstd or lz4"
                    );
                    return Err(RecordingError::content(&self.path, what));
                }
                Some(Err(_)) => {
                    self.damaged = true;
                    return Ok(None);
                }
            };
            read.map_err(|error| RecordingError::read(&self.path, error))?;
        }
    }

    fn feed(&mut self, bytes: usize) -> io::Result<()> {
        let count = self.file.read(self.reader.insert(bytes))?;
        self.reader.notify_read(count);
        self.position += count as u64;
        Ok(())
    }

    /// Rereads from `position` without checksums. A truncated chunk cannot match its checksum, but its
    /// earlier messages are intact.
    fn reread_unchecked(&mut self, position: u64) -> io::Result<()> {
        self.reader = LinearReader::new_with_options(options().with_skip_start_magic(true));
        self.position = self.file.seek(SeekFrom::Start(position))?;
        Ok(())
    }
}

fn options() -> LinearReaderOptions {
    LinearReaderOptions::default().with_record_length_limit(MAX_RECORD_BYTES)
}

/// Whether `path` is a regular file that begins with an MCAP header.
pub fn is_mcap(path: &Path) -> bool {
    path.is_file() && McapFile::open(path).is_ok()
}
