//! The ways in which editors and spreadsheets save text.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    /// UTF-8, or Latin-1 where it is not that.
    Narrow,
    Utf16Le,
    Utf16Be,
}

impl Encoding {
    /// From a file's first bytes, with the length of its byte-order mark.
    pub fn of(start: &[u8]) -> (Self, usize) {
        match start {
            [0xEF, 0xBB, 0xBF, ..] => (Self::Narrow, 3),
            [0xFF, 0xFE, ..] => (Self::Utf16Le, 2),
            [0xFE, 0xFF, ..] => (Self::Utf16Be, 2),
            [1..=0xFF, 0, ..] => (Self::Utf16Le, 0),
            [0, 1..=0xFF, ..] => (Self::Utf16Be, 0),
            _ => (Self::Narrow, 0),
        }
    }

    /// `None` unless it is UTF-16. An odd last byte is left out.
    pub fn utf16_units(self, bytes: &[u8]) -> Option<Vec<u16>> {
        let unit = match self {
            Self::Narrow => return None,
            Self::Utf16Le => u16::from_le_bytes,
            Self::Utf16Be => u16::from_be_bytes,
        };
        Some(bytes.as_chunks().0.iter().copied().map(unit).collect())
    }
}

/// With any line ending turned into `\n`.
pub(super) fn decode(bytes: &[u8]) -> Option<String> {
    let (encoding, mark_bytes) = Encoding::of(bytes);
    let body = &bytes[mark_bytes..];
    let text = match (encoding.utf16_units(body), str::from_utf8(body)) {
        (Some(units), _) => String::from_utf16(&units).ok().filter(|_| body.len().is_multiple_of(2))?,
        (None, Ok(text)) => text.to_owned(),
        (None, Err(_)) => body.iter().copied().map(char::from).collect(),
    };
    Some(text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// `text` with the encoding and the line ending of `original`.
pub fn saved_like(original: &[u8], text: &str) -> Vec<u8> {
    let count = |byte: u8| original.iter().filter(|other| **other == byte).count();
    let text = match (count(b'\r'), count(b'\n')) {
        (1.., 0) => text.replace('\n', "\r"),
        (returns, feeds) if 2 * returns > feeds => text.replace('\n', "\r\n"),
        _ => text.to_owned(),
    };
    let (encoding, mark_bytes) = Encoding::of(original);
    let body: Vec<u8> = match encoding {
        Encoding::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Encoding::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        Encoding::Narrow if str::from_utf8(original).is_ok() => text.into_bytes(),
        Encoding::Narrow => text.chars().map(|latin_1| latin_1 as u8).collect(),
    };
    [&original[..mark_bytes], &body].concat()
}
