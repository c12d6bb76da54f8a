//! A text file as a stream of bytes with `\n` for line ends, however it was saved.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use crate::settings::Encoding;

/// Far more than any log's row, so that a file without line ends cannot fill the memory.
const MAX_LINE_BYTES: usize = 1 << 20;

pub struct Source {
    file: BufReader<File>,
    encoding: Encoding,
    after_return: bool,
    line_bytes: usize,
    raw: Vec<u8>,
    ready: io::Cursor<Vec<u8>>,
    bytes_read: u64,
    total_bytes: u64,
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let total_bytes = file.metadata()?.len();
        let mut file = BufReader::new(file);
        let (encoding, mark_bytes) = Encoding::of(file.fill_buf()?);
        file.consume(mark_bytes);
        let (raw, ready) = Default::default();
        Ok(Self {
            file,
            encoding,
            after_return: false,
            line_bytes: 0,
            raw,
            ready,
            bytes_read: 0,
            total_bytes,
        })
    }

    /// From 0 to 1.
    pub fn progress(&self) -> f64 {
        (self.bytes_read as f64 / self.total_bytes as f64).min(1.0)
    }

    fn refill(&mut self) -> io::Result<()> {
        self.raw.clear();
        self.bytes_read += self.file.by_ref().take(1 << 16).read_to_end(&mut self.raw)? as u64;
        if let Some(units) = self.encoding.utf16_units(&self.raw) {
            self.raw = String::from_utf16_lossy(&units).into_bytes();
        }
        self.ready.set_position(0);
        let ready = self.ready.get_mut();
        ready.clear();
        for &byte in &self.raw {
            match (byte, std::mem::replace(&mut self.after_return, byte == b'\r')) {
                (b'\n', true) => {}
                (b'\r', _) => ready.push(b'\n'),
                _ => ready.push(byte),
            }
        }
        self.line_bytes =
            ready.iter().rev().position(|byte| *byte == b'\n').unwrap_or(self.line_bytes + ready.len());
        if self.line_bytes > MAX_LINE_BYTES {
            return Err(io::Error::other("it has a line of over 1 MiB, so it is no CSV log"));
        }
        Ok(())
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.fill_buf()?.is_empty() {
            self.refill()?;
        }
        self.ready.read(buffer)
    }
}
