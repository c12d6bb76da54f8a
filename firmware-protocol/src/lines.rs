//! Cuts a byte stream into lines.

use crate::Error;
use crate::delimited::Delimited;

/// The maximum length of a line, without its ending. An encoder needs a buffer two bytes longer for such a
/// line.
pub const MAX_LINE_BYTES: usize = 1024;

/// Splits a stream into lines that end in CR, LF or both. It takes one byte at a time, so the result does not
/// depend on how the reads were split.
#[derive(Debug, Clone, Default)]
pub struct LineSplitter(Delimited<MAX_LINE_BYTES>);

impl LineSplitter {
    /// Creates a splitter that is at the start of a line.
    pub fn new() -> Self {
        Self::default()
    }

    /// Drops everything up to the next line ending.
    ///
    /// Call it on joining a stream that may be in mid-line: the tail of `108.16` reads as `8.16`.
    pub fn skip_line(&mut self) {
        self.0.skip();
    }

    /// Consumes one byte, and returns the line that it completes, if any. Empty lines are skipped.
    ///
    /// A line longer than [`MAX_LINE_BYTES`] gives one [`Error::TooLong`], and no part of it is returned.
    pub fn push(&mut self, byte: u8) -> Option<Result<&[u8], Error>> {
        match byte {
            b'\r' | b'\n' => self.0.end().map(|line| Ok(&*line)),
            _ => self.0.add(byte).err().map(Err),
        }
    }
}
