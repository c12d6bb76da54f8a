//! Walks the records of one MCAP file, front to back, without its index.
//!
//! The `mcap` crate's reader either hands out a chunk's messages before its checksum is known or
//! gives up a chunk that was cut. This one checks whole chunks and rescues the last, partial one.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use mcap::records::op;

use crate::recording::RecordingError;

/// Far more than any record of ours, so that a damaged length cannot exhaust memory.
const MAX_RECORD_BYTES: u64 = 64 << 20;
/// An opcode and a length.
const PREFIX_BYTES: usize = 9;
/// Times, size, checksum, an empty compression name, and the length of the records.
const CHUNK_HEADER_BYTES: usize = 40;

pub struct Container {
    pub path: PathBuf,
    /// Bytes read so far.
    pub position: u64,
    /// Whether reading stopped at bytes that are wrong, and not merely missing.
    pub damaged: bool,
    file: BufReader<File>,
    body: Vec<u8>,
    /// What is still unread of the chunk in `body`.
    inside: Range<usize>,
}

impl Container {
    pub fn open(path: &Path) -> Result<Self, RecordingError> {
        let file = BufReader::new(File::open(path).map_err(|error| RecordingError::read(path, error))?);
        let mut this =
            Self { path: path.to_owned(), position: 0, damaged: false, file, body: Vec::new(), inside: 0..0 };
        this.fill(mcap::MAGIC.len() as u64)?;
        if this.body != mcap::MAGIC {
            return Err(RecordingError::content(
                path,
                "is not an MCAP recording; give a run's folder or its run.mcap",
            ));
        }
        Ok(this)
    }

    /// The next record's opcode and body. `None` at the end, at a cut and at damage.
    pub fn next_record(&mut self) -> Result<Option<(u8, &[u8])>, RecordingError> {
        loop {
            if let Some((opcode, range)) = self.next_inside() {
                return Ok(Some((opcode, &self.body[range])));
            }
            if self.damaged {
                return Ok(None);
            }
            self.fill(PREFIX_BYTES as u64)?;
            let Some((opcode, length)) = prefix(&self.body) else { return Ok(None) };
            // A power cut can leave zeros where the file had grown but was not yet written.
            if opcode == op::DATA_END || opcode == 0 {
                return Ok(None);
            }
            if length > MAX_RECORD_BYTES {
                self.damaged = true;
                return Ok(None);
            }
            let whole = self.fill(length)?;
            if opcode == op::CHUNK {
                self.enter_chunk(whole)?;
            } else {
                return Ok(whole.then_some((opcode, &self.body)));
            }
        }
    }

    /// Reads up to `length` bytes into `body`, and says whether all were there.
    fn fill(&mut self, length: u64) -> Result<bool, RecordingError> {
        self.body.clear();
        self.inside = 0..0;
        let read: io::Result<usize> = self.file.by_ref().take(length).read_to_end(&mut self.body);
        let count = read.map_err(|error| RecordingError::read(&self.path, error))? as u64;
        self.position += count;
        Ok(count == length)
    }

    fn enter_chunk(&mut self, whole: bool) -> Result<(), RecordingError> {
        let Some((header, records)) = self.body.split_at_checked(CHUNK_HEADER_BYTES) else { return Ok(()) };
        let (checksum, compression_length) = (&header[24..28], &header[28..32]);
        if compression_length != [0; 4] {
            let what = "is compressed, which tiptilt does not read; undo that with `mcap compress --compression none`";
            return Err(RecordingError::content(&self.path, what));
        }
        self.damaged = whole && checksum != [0; 4] && checksum != crc32fast::hash(records).to_le_bytes();
        if !self.damaged {
            self.inside = CHUNK_HEADER_BYTES..self.body.len();
        }
        Ok(())
    }

    fn next_inside(&mut self) -> Option<(u8, Range<usize>)> {
        let (opcode, length) = prefix(&self.body[self.inside.clone()])?;
        let start = self.inside.start + PREFIX_BYTES;
        let end = start.checked_add(usize::try_from(length).ok()?).filter(|end| *end <= self.inside.end)?;
        self.inside.start = end;
        Some((opcode, start..end))
    }
}

/// Whether `path` is an ordinary file that begins as a recording does.
pub fn is_mcap(path: &Path) -> bool {
    path.is_file() && Container::open(path).is_ok()
}

fn prefix(bytes: &[u8]) -> Option<(u8, u64)> {
    let (opcode, rest) = bytes.split_first()?;
    Some((*opcode, u64::from_le_bytes(*rest.first_chunk()?)))
}
