use super::number::{self, Printed};
use super::{Reading, Unit, notice};
use crate::Error;
use crate::bytes::Writer;

/// A line format of your own: a number, perhaps with a unit, after a prefix or among other fields.
///
/// The banners, errors and overloads of common firmware are recognised too.
///
/// ```
/// use firmware_protocol::load::{Reading, Sample, TextFormat, Unit};
///
/// let format = TextFormat::new(Unit::Gram).with_prefix("DATA").with_field(';', 1);
/// let sample = Sample { value: -8.2, unit: Unit::Gram, resolution: 0.1 };
/// assert_eq!(format.decode(b"DATA 5120;-8.2;21.5"), Reading::Value(sample));
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TextFormat<'a> {
    unit: Unit,
    prefix: &'a str,
    separator: Option<char>,
    field: usize,
}

impl<'a> TextFormat<'a> {
    /// A format whose lines hold one number. It is in `unit`, unless another unit is printed after it.
    pub fn new(unit: Unit) -> Self {
        Self { unit, prefix: "", separator: None, field: 0 }
    }

    /// Reads only what follows `prefix`, which must not begin inside a word. Other lines are unreadable.
    #[must_use]
    pub fn with_prefix(self, prefix: &'a str) -> Self {
        Self { prefix: prefix.trim_ascii(), ..self }
    }

    /// Cuts what follows the prefix at each `separator`, and reads the field at `index`, counted from 0.
    /// A space stands for any run of spaces and tabs, except the one in `-  29.182`.
    #[must_use]
    pub fn with_field(self, separator: char, index: usize) -> Self {
        Self { separator: Some(separator), field: index, ..self }
    }

    /// Reads one line, without its ending.
    pub fn decode(&self, line: &[u8]) -> Reading {
        notice::recognise(line, self.prefix).unwrap_or_else(|| self.read_value(line))
    }

    /// Prints a reading as a line that ends in CRLF. Other fields are 0.
    pub fn encode<'o>(&self, reading: Reading, buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
        let mut out = Writer::new(buffer);
        self.write(reading, &mut out)?;
        out.put("\r\n");
        out.finish()
    }

    pub(super) fn write(&self, reading: Reading, out: &mut Writer<'_>) -> Result<(), Error> {
        match reading {
            Reading::Value(sample) => {
                self.write_up_to_value(out);
                write!(out, "{}", Printed(sample));
                if sample.unit != self.unit {
                    out.put(sample.unit.symbol());
                }
            }
            Reading::NotFinite => {
                self.write_up_to_value(out);
                out.put("nan");
            }
            Reading::Overload => {
                self.write_up_to_value(out);
                out.put("overload");
            }
            Reading::InstrumentError => out.put("HX711 not found."),
            Reading::Banner => out.put("Starting..."),
            Reading::Unreadable => return Err(Error::Unrepresentable),
        }
        Ok(())
    }

    pub(super) fn read_value(&self, line: &[u8]) -> Reading {
        self.find_field(line).map_or(Reading::Unreadable, |field| number::read(field, Some(self.unit)))
    }

    fn find_field<'l>(&self, line: &'l [u8]) -> Option<&'l [u8]> {
        let rest = self.after_prefix(line)?;
        let Some(separator) = self.separator else { return Some(rest) };
        let rest = str::from_utf8(rest).ok()?;
        match separator {
            ' ' => spaced_field(rest, self.field),
            _ => rest.split(separator).nth(self.field),
        }
        .map(str::as_bytes)
    }

    fn after_prefix<'l>(&self, line: &'l [u8]) -> Option<&'l [u8]> {
        let in_word = self.prefix.starts_with(|first: char| first.is_ascii_alphanumeric());
        (0..line.len())
            .filter(|&at| !(in_word && line[..at].last().is_some_and(u8::is_ascii_alphanumeric)))
            .find_map(|at| line[at..].strip_prefix(self.prefix.as_bytes()))
    }

    fn write_up_to_value(&self, out: &mut Writer<'_>) {
        if !self.prefix.is_empty() {
            write!(out, "{} ", self.prefix);
        }
        if let Some(separator) = self.separator {
            (0..self.field.min(crate::lines::MAX_LINE_BYTES)).for_each(|_| write!(out, "0{separator}"));
        }
    }
}

/// The whitespace-separated field at `index`, with its unit if one follows. A detached sign belongs to the
/// next number, so that fields keep their indices when a value turns negative.
fn spaced_field(text: &str, index: usize) -> Option<&str> {
    let mut rest = text.trim_ascii_start();
    for _ in 0..index {
        rest = Some(after_word(rest)).filter(|after| !after.is_empty())?;
    }
    let mut after = after_word(rest);
    if after.split_ascii_whitespace().next().and_then(Unit::from_symbol).is_some() {
        after = after_word(after);
    }
    rest.strip_suffix(after)
}

fn after_word(text: &str) -> &str {
    let word = text.strip_prefix(['+', '-']).unwrap_or(text).trim_ascii_start();
    word.trim_start_matches(|next: char| !next.is_ascii_whitespace()).trim_ascii_start()
}
