use super::number::{self, Printed};
use super::{CONVERTER_RAILS, Reading, TextFormat, Unit, notice};
use crate::Error;
use crate::bytes::Writer;

const BOGDE_PREFIX: &str = "HX711 reading:";
const OLKAL_PREFIX: &str = "Load_cell output val:";
const TILLAART_PREFIX: &str = "UNITS:";

/// A load cell with a known line format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preset {
    /// The example sketch of bogde's HX711 library: `HX711 reading: 81234`.
    Hx711Bogde,
    /// The example sketch of olkal's HX711_ADC library: `Load_cell output val: 8.16`.
    Hx711Olkal,
    /// The sketches of Rob Tillaart's HX711 library: `8.16` or `UNITS: 8.16`.
    Hx711Tillaart,
    /// SparkFun OpenScale, with or without its time stamp: `5120,0.02,lbs,21.5,`.
    OpenScale,
    /// A Mettler Toledo balance: `S S       8.16 g`.
    MtSics,
    /// An A&D balance in its standard format: `ST,+00008.16  g`.
    AdStandard,
    /// A Mark-10 force gauge: `-0.080 N`.
    Mark10,
}

/// A device's factory settings.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Defaults {
    /// The serial port's speed.
    pub baud: u32,
    /// The serial port's character format.
    pub framing: Framing,
    /// What must be sent for the device to send readings.
    pub request: Request,
    /// The unit of a number that is printed without one.
    pub unit: Unit,
    /// The usual step of the last digit, in `unit`.
    pub resolution: f64,
    /// The factor, 1 or −1, that makes a reading positive in tension.
    pub tension_sign: f64,
    /// The delay of the device's filter, in samples, if it is known.
    pub delay_samples: Option<f64>,
}

/// Data bits, parity and stop bits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// 8N1.
    EightNoneOne,
    /// 7E1.
    SevenEvenOne,
}

/// What to send to a device, line ending included.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Request {
    /// Nothing needs to be sent: the device streams by itself.
    None,
    /// Send these bytes after opening the port, and after each restart of the device.
    Start(&'static [u8]),
    /// Send these bytes to request each reading.
    Poll(&'static [u8]),
}

impl Preset {
    /// Every preset.
    pub const ALL: &[Self] = &[
        Self::Hx711Bogde,
        Self::Hx711Olkal,
        Self::Hx711Tillaart,
        Self::OpenScale,
        Self::MtSics,
        Self::AdStandard,
        Self::Mark10,
    ];

    /// The preset's name in a settings file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Hx711Bogde => "hx711-bogde",
            Self::Hx711Olkal => "hx711-olkal",
            Self::Hx711Tillaart => "hx711-tillaart",
            Self::OpenScale => "openscale",
            Self::MtSics => "mt-sics",
            Self::AdStandard => "ad-standard",
            Self::Mark10 => "mark-10",
        }
    }

    /// The device's factory settings.
    pub fn defaults(self) -> Defaults {
        let usual = Defaults {
            baud: 9600,
            framing: Framing::EightNoneOne,
            request: Request::None,
            unit: Unit::Gram,
            resolution: 0.01,
            tension_sign: 1.0,
            delay_samples: None,
        };
        let stream = Request::Start(b"SIR\r\n");
        match self {
            Self::Hx711Bogde => Defaults { baud: 57_600, unit: Unit::Counts, resolution: 1.0, ..usual },
            Self::Hx711Olkal => Defaults { baud: 57_600, delay_samples: Some(8.5), ..usual },
            Self::Hx711Tillaart => Defaults { baud: 115_200, ..usual },
            Self::OpenScale => Defaults { unit: Unit::Pound, ..usual },
            Self::MtSics => Defaults { request: stream, ..usual },
            Self::AdStandard => {
                Defaults { baud: 2400, framing: Framing::SevenEvenOne, request: stream, ..usual }
            }
            Self::Mark10 => Defaults {
                baud: 115_200,
                request: Request::Poll(b"?C\r"),
                unit: Unit::Newton,
                resolution: 0.001,
                tension_sign: -1.0,
                ..usual
            },
        }
    }

    /// Reads one line, without its ending.
    pub fn decode(self, line: &[u8]) -> Reading {
        if let Some(notice) = notice::recognise(line, "") {
            return notice;
        }
        let plain = TextFormat::new(self.defaults().unit);
        let line = line.trim_ascii();
        match self {
            Self::Hx711Bogde => plain.with_prefix(BOGDE_PREFIX).read_value(line),
            Self::Hx711Olkal => plain.with_prefix(OLKAL_PREFIX).read_value(line),
            Self::Hx711Tillaart => {
                plain.read_value(line.strip_prefix(TILLAART_PREFIX.as_bytes()).unwrap_or(line))
            }
            Self::OpenScale => read_openscale(line),
            Self::MtSics => read_mt_sics(line),
            Self::AdStandard => read_ad_standard(line),
            Self::Mark10 => match line {
                [b'*', b'0'..=b'9', ..] => Reading::InstrumentError,
                // The gauge can be set to any unit, so a number without a unit cannot be interpreted.
                _ => number::read(line, None),
            },
        }
    }

    /// Prints a reading as the device would, as a line that ends in CRLF.
    ///
    /// A reading that the device has no message for is printed as by a [`TextFormat`], which
    /// [`Preset::decode`] also reads.
    pub fn encode(self, reading: Reading, buffer: &mut [u8]) -> Result<&[u8], Error> {
        use Reading::{Banner, InstrumentError, NotFinite, Overload, Value};
        let plain = TextFormat::new(self.defaults().unit);
        let mut out = Writer::new(buffer);
        match (self, reading) {
            (Self::Hx711Bogde, Overload) => write!(out, "{BOGDE_PREFIX} {}", CONVERTER_RAILS[0]),
            (Self::Hx711Bogde, Banner) => out.put("HX711 Demo"),
            (Self::Hx711Bogde, _) => plain.with_prefix(BOGDE_PREFIX).write(reading, &mut out)?,
            (Self::Hx711Olkal, InstrumentError) => {
                out.put("Timeout, check MCU>HX711 wiring and pin designations")
            }
            (Self::Hx711Olkal, _) => plain.with_prefix(OLKAL_PREFIX).write(reading, &mut out)?,
            (Self::Hx711Tillaart, Banner) => out.put("HX711_LIB_VERSION: 0.6.1"),
            (Self::OpenScale, Value(sample)) => {
                let symbol = if sample.unit == Unit::Pound { "lbs" } else { sample.unit.symbol() };
                write!(out, "5120,{},{symbol},21.50,", Printed(sample));
            }
            (Self::OpenScale, NotFinite) => out.put("5120,nan,lbs,21.50,"),
            (Self::OpenScale, Banner) => out.put("Serial Load Cell Converter version 1.2"),
            (Self::MtSics, Value(sample)) => {
                write!(out, "S S {:10} {}", Printed(sample), sample.unit.symbol())
            }
            (Self::MtSics, NotFinite) => out.put("S S        nan g"),
            (Self::MtSics, Overload) => out.put("S +"),
            (Self::MtSics, InstrumentError) => out.put("ES"),
            (Self::MtSics, Banner) => out.put("I4 A \"0123456789\""),
            (Self::AdStandard, Value(sample)) => {
                write!(out, "ST,{:09}{:>3}", Printed(sample), sample.unit.symbol())
            }
            (Self::AdStandard, NotFinite) => out.put("ST,      nan  g"),
            (Self::AdStandard, Overload) => out.put("OL,+9999999E+19"),
            (Self::AdStandard, InstrumentError) => out.put("EC,E01"),
            (Self::Mark10, Value(sample)) => write!(out, "{} {}", Printed(sample), sample.unit.symbol()),
            (Self::Mark10, InstrumentError) => out.put("*10"),
            _ => plain.write(reading, &mut out)?,
        }
        out.put("\r\n");
        out.finish()
    }
}

/// The time stamp in front can be switched off, so the value is found by the unit that follows it.
fn read_openscale(line: &[u8]) -> Reading {
    let fields = || line.split(|&byte| byte == b',');
    let unit_of = |field: &[u8]| Unit::from_symbol(str::from_utf8(field).ok()?);
    fields()
        .zip(fields().skip(1))
        .find_map(|(value, next)| Some(number::read(value, Some(unit_of(next)?))))
        .unwrap_or(Reading::Unreadable)
}

fn read_mt_sics(line: &[u8]) -> Reading {
    match line {
        [b'S', b' ', b'S' | b'D', b' ', value @ ..] => number::read(value, None),
        b"S +" | b"S -" => Reading::Overload,
        b"S I" | b"S L" | b"ES" | b"ET" | b"EL" => Reading::InstrumentError,
        _ => Reading::Unreadable,
    }
}

fn read_ad_standard(line: &[u8]) -> Reading {
    match line.split_at_checked(3) {
        Some((b"ST," | b"US,", value)) => number::read(value, None),
        Some((b"EC,", _)) => Reading::InstrumentError,
        _ => Reading::Unreadable,
    }
}
