//! Collects the bytes between delimiters, in bounded memory.

use arrayvec::ArrayVec;

use crate::Error;

#[derive(Debug, Clone, Default)]
pub(crate) struct Delimited<const MAX_BYTES: usize> {
    bytes: ArrayVec<u8, MAX_BYTES>,
    state: State,
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
enum State {
    /// No piece is being collected. Anything in `bytes` has already been returned.
    #[default]
    Between,
    Collecting,
    Skipping,
}

impl<const MAX_BYTES: usize> Delimited<MAX_BYTES> {
    /// Handles a delimiter, and returns the piece that it ends unless that is empty or skipped.
    pub fn end(&mut self) -> Option<&mut [u8]> {
        (core::mem::take(&mut self.state) == State::Collecting).then_some(&mut self.bytes)
    }

    /// Appends a byte that is not a delimiter. An overlong piece is reported at once, because its end may
    /// never come.
    pub fn add(&mut self, byte: u8) -> Result<(), Error> {
        if self.state == State::Between {
            self.bytes.clear();
            self.state = State::Collecting;
        }
        if self.state == State::Collecting && self.bytes.try_push(byte).is_err() {
            self.skip();
            return Err(Error::TooLong);
        }
        Ok(())
    }

    pub fn skip(&mut self) {
        self.state = State::Skipping;
    }
}
