//! One MCAP file being read, front to back and without its index.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use mcap::McapError;
use mcap::records::op;
use mcap::sans_io::linear_reader::{LinearReadEvent, LinearReader, LinearReaderOptions};

use crate::recording::RecordingError;

/// Far more than any record of ours, so that a damaged length cannot exhaust memory.
const MAX_RECORD_BYTES: usize = 64 << 20;

pub struct McapFile {
    pub path: PathBuf,
    /// Bytes read so far.
    pub position: u64,
    /// Whether reading stopped at bytes that are wrong, and not merely missing.
    pub damaged: bool,
    file: BufReader<File>,
    reader: LinearReader,
    /// Where the last whole record or chunk ended. `None` once reading has gone back there.
    whole_until: Option<u64>,
    body: Vec<u8>,
}

impl McapFile {
    pub fn open(path: &Path) -> Result<Self, RecordingError> {
        let file = BufReader::new(File::open(path).map_err(|error| RecordingError::read(path, error))?);
        let reader = LinearReader::new_with_options(options().with_prevalidate_chunk_crcs(true));
        let mut this = Self {
            path: path.to_owned(),
            position: 0,
            damaged: false,
            file,
            reader,
            whole_until: None,
            body: Vec::new(),
        };
        if !matches!(this.next_record()?, Some((op::HEADER, _))) {
            let what = "is not an MCAP recording; give a run's folder or its run.mcap";
            return Err(RecordingError::content(path, what));
        }
        this.whole_until = Some(this.position);
        Ok(this)
    }

    /// The next record's opcode and body. `None` at the end, at a cut and at damage.
    pub fn next_record(&mut self) -> Result<Option<(u8, &[u8])>, RecordingError> {
        loop {
            let read = match self.reader.next_event() {
                // A power cut can leave zeros where the file had grown but was not yet written.
                None | Some(Ok(LinearReadEvent::Record { opcode: 0 | op::DATA_END, .. })) => return Ok(None),
                Some(Ok(LinearReadEvent::Record { opcode, data })) => {
                    data.clone_into(&mut self.body);
                    self.whole_until = self.whole_until.and(Some(self.position));
                    return Ok(Some((opcode, &self.body)));
                }
                Some(Ok(LinearReadEvent::ReadRequest(bytes))) => self.feed(bytes),
                Some(Err(McapError::UnexpectedEof)) => match self.whole_until.take() {
                    Some(position) => self.reread_unchecked(position),
                    None => return Ok(None),
                },
                Some(Err(McapError::UnsupportedCompression(_))) => {
                    let what = "is compressed, which tiptilt does not read; undo that with `mcap compress --compression none`";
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

    /// A chunk that was cut cannot match its checksum, but the messages before the cut are whole.
    fn reread_unchecked(&mut self, position: u64) -> io::Result<()> {
        self.reader = LinearReader::new_with_options(options().with_skip_start_magic(true));
        self.position = self.file.seek(SeekFrom::Start(position))?;
        Ok(())
    }
}

fn options() -> LinearReaderOptions {
    LinearReaderOptions::default().with_record_length_limit(MAX_RECORD_BYTES)
}

/// Whether `path` is an ordinary file that begins as a recording does.
pub fn is_mcap(path: &Path) -> bool {
    path.is_file() && McapFile::open(path).is_ok()
}
