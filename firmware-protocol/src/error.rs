use core::fmt;

/// Why bytes could not be decoded, or a message encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The input is longer than its format allows.
    TooLong,
    /// The input ends before its contents do.
    Truncated,
    /// The input does not follow its format.
    Malformed,
    /// The frame's CRC does not match its contents.
    Checksum,
    /// This crate does not support the protocol's version.
    UnsupportedVersion,
    /// The encoded message does not fit the buffer.
    BufferTooSmall,
    /// The format cannot represent this message.
    Unrepresentable,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLong => "the message is too long",
            Self::Truncated => "the message is cut short",
            Self::Malformed => "the message is not in the expected format",
            Self::Checksum => "the checksum is wrong",
            Self::UnsupportedVersion => "the protocol version is not supported",
            Self::BufferTooSmall => "the buffer is too small for the message",
            Self::Unrepresentable => "the format cannot carry this message",
        })
    }
}

impl core::error::Error for Error {}
