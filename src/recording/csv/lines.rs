//! A stream of text whose lines end in `\n` and have a bounded length.

use std::io::{self, Read};

/// Far more than any log's row, so that a file without line ends cannot fill the memory.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Turns `\r\n` and `\r` into `\n`, which is all that the CSV reader counts lines by.
pub struct UnixLines<R> {
    text: R,
    after_return: bool,
    line_bytes: usize,
}

impl<R> UnixLines<R> {
    pub fn new(text: R) -> Self {
        Self { text, after_return: false, line_bytes: 0 }
    }
}

impl<R: Read> Read for UnixLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (count, mut kept) = (self.text.read(buffer)?, 0);
            for index in 0..count {
                let byte = buffer[index];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            let since_line_end = buffer[..kept].iter().rev().position(|byte| *byte == b'\n');
            self.line_bytes = since_line_end.unwrap_or(self.line_bytes + kept);
            if self.line_bytes > MAX_LINE_BYTES {
                return Err(io::Error::other("it has a line of over 1 MiB, so it is no CSV log"));
            }
            // Returning 0 for a dropped `\n` would pass for the end of the file.
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}
