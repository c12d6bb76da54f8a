//! Cuts a byte stream into lines.

use crate::Error;
use crate::delimited::Delimited;

/// The longest line, without its ending. A buffer of two bytes more holds any line that can be read back.
pub const MAX_LINE_BYTES: usize = 1024;

/// Finds lines that end in CR, LF or both. It takes a byte at a time, so how reads were split cannot matter.
#[derive(Debug, Clone, Default)]
pub struct LineSplitter(Delimited<MAX_LINE_BYTES>);

impl LineSplitter {
    /// A splitter at the start of a line.
    pub fn new() -> Self {
        Self::default()
    }

    /// Drops everything up to the next line ending.
    ///
    /// Call it on joining a stream that may be in mid-line: the tail of `108.16` reads as `8.16`.
    pub fn skip_line(&mut self) {
        self.0.skip();
    }

    /// Takes the next byte, and gives the line that it ends, if any. Empty lines are left out.
    ///
    /// A line past [`MAX_LINE_BYTES`] gives one [`Error::TooLong`], and no part of it is returned.
    pub fn push(&mut self, byte: u8) -> Option<Result<&[u8], Error>> {
        match byte {
            b'\r' | b'\n' => self.0.end().map(|line| Ok(&*line)),
            _ => self.0.add(byte).err().map(Err),
        }
    }
}
