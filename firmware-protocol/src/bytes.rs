//! Bounds-checked reading and writing. Every binary format here is little-endian.

use core::fmt;

use crate::Error;

pub(crate) struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        self.0.split_off(..length).ok_or(Error::Truncated)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.take(N)?.try_into().map_err(|_| Error::Truncated)
    }

    pub fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn i32(&mut self) -> Result<i32, Error> {
        self.array().map(i32::from_le_bytes)
    }

    pub fn f32(&mut self) -> Result<f32, Error> {
        self.array().map(f32::from_le_bytes)
    }

    pub fn f64(&mut self) -> Result<f64, Error> {
        self.array().map(f64::from_le_bytes)
    }
}

/// The text in a NUL-padded field.
pub(crate) fn before_nul(field: &[u8]) -> &[u8] {
    field.split(|&byte| byte == 0).next().unwrap_or(field)
}

pub(crate) fn find_ignoring_case(text: &[u8], part: &str) -> Option<usize> {
    text.windows(part.len().max(1)).position(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}

/// Fills a buffer, and reports an overflow once, in [`Writer::finish`].
pub(crate) struct Writer<'a> {
    buffer: &'a mut [u8],
    length: usize,
}

impl<'a> Writer<'a> {
    pub fn new(buffer: &'a mut [u8]) -> Self {
        Self { buffer, length: 0 }
    }

    pub fn put(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        let end = self.length.saturating_add(bytes.len());
        if let Some(room) = self.buffer.get_mut(self.length..end) {
            room.copy_from_slice(bytes);
        }
        self.length = end;
    }

    pub fn zeros(&mut self, count: usize) {
        (0..count).for_each(|_| self.put([0]));
    }

    /// Lets `write!` be used with no result to check.
    pub fn write_fmt(&mut self, text: fmt::Arguments<'_>) {
        // Neither `write_str` below nor the formatting of a number can fail.
        let _ = fmt::write(self, text);
    }

    pub fn finish(self) -> Result<&'a [u8], Error> {
        self.buffer.get(..self.length).ok_or(Error::BufferTooSmall)
    }
}

impl fmt::Write for Writer<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.put(text);
        Ok(())
    }
}
