//! Reads text line by line, with any line ending and a bounded line length.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

/// The longest line. It is far more than any log's row, and keeps a file without line endings from filling
/// the memory.
const MAX_LINE_BYTES: usize = 1 << 20;

/// Turns `\r\n` and `\r` into `\n`.
struct UnixLines<R> {
    text: R,
    after_return: bool,
    line_bytes: usize,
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
            // Read again if the only byte was a dropped `\n`, because returning 0 would signal the end of the
            // file.
            if kept > 0 || count == 0 {
                return Ok(kept);
            }
        }
    }
}

/// One line of a file, without its line ending.
#[derive(Debug, Clone)]
pub struct Line {
    /// The line number, counting from 1.
    pub number: u64,
    pub text: String,
    /// Whether the line has a line ending. Only the last one can lack it.
    pub is_ended: bool,
}

/// An iterator over the lines of a text, with look-ahead.
pub struct Lines<'a> {
    text: Box<dyn BufRead + 'a>,
    ahead: VecDeque<Line>,
    count: u64,
    /// The error that ended the text early, if any.
    pub error: Option<io::Error>,
}

impl<'a> Lines<'a> {
    pub fn new(text: impl Read + 'a) -> Self {
        let text = Box::new(BufReader::new(UnixLines { text, after_return: false, line_bytes: 0 }));
        Self { text, ahead: VecDeque::new(), count: 0, error: None }
    }

    /// Looks ahead to the line after the next `skipped` ones, without consuming any.
    pub fn peek(&mut self, skipped: usize) -> Option<&Line> {
        while self.ahead.len() <= skipped && self.error.is_none() {
            let mut bytes = Vec::new();
            match self.text.read_until(b'\n', &mut bytes) {
                Ok(0) => break,
                Ok(_) => {
                    self.count += 1;
                    let is_ended = bytes.pop_if(|byte| *byte == b'\n').is_some();
                    // Concatenated files have byte-order marks inside them, and DOS ends a file with Ctrl-Z.
                    let text = String::from_utf8_lossy(&bytes).trim_matches(['\u{feff}', '\x1a']).to_owned();
                    self.ahead.push_back(Line { number: self.count, text, is_ended });
                }
                Err(error) => self.error = Some(error),
            }
        }
        self.ahead.get(skipped)
    }
}

impl Iterator for Lines<'_> {
    type Item = Line;

    fn next(&mut self) -> Option<Line> {
        self.peek(0)?;
        self.ahead.pop_front()
    }
}
