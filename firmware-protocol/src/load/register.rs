use super::{Reading, Unit};
use crate::Error;

const LAUMAS_STATUS_ADDRESS: u16 = 6;
/// The status bits for a missing or broken cell, and for a failed ADC.
const LAUMAS_ERROR_BITS: u16 = 0b0011;
/// The status bits for a load above the set maximum, and above 110% of full scale.
const LAUMAS_OVERLOAD_BITS: u16 = 0b1100;
const LAUMAS_GROSS_NEGATIVE: u16 = 1 << 7;
const LAUMAS_NET_NEGATIVE: u16 = 1 << 8;

/// Where a Modbus transmitter keeps its reading.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterLayout {
    /// The gross weight of a Laumas transmitter, in steps of its display. Its factory setting is 9600 baud,
    /// 8N1.
    LaumasGross,
    /// The same transmitter's net weight.
    LaumasNet,
    /// Any 32-bit value.
    Value {
        /// The first of its two registers, as addressed on the wire.
        address: u16,
        /// The type of the value.
        kind: RegisterType,
        /// Which of its 16-bit words comes first.
        order: WordOrder,
    },
}

/// The type of a value that spans two registers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum RegisterType {
    /// A two's complement integer.
    I32,
    /// An IEEE 754 number.
    F32,
}

/// The order of the two 16-bit words of a 32-bit value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WordOrder {
    /// The high word comes first, which is the usual order.
    HighFirst,
    /// The low word comes first.
    LowFirst,
}

impl WordOrder {
    fn join(self, [first, second]: [u16; 2]) -> u32 {
        self.swap(u32::from(first) << 16 | u32::from(second))
    }

    fn split(self, bits: u32) -> [u16; 2] {
        let bits = self.swap(bits);
        [(bits >> 16) as u16, bits as u16]
    }

    fn swap(self, bits: u32) -> u32 {
        if self == Self::LowFirst { bits.rotate_left(16) } else { bits }
    }
}

impl RegisterLayout {
    /// The first register to read.
    pub fn address(self) -> u16 {
        match self {
            Self::LaumasGross | Self::LaumasNet => LAUMAS_STATUS_ADDRESS,
            Self::Value { address, .. } => address,
        }
    }

    /// How many registers to read.
    pub fn count(self) -> u16 {
        match self {
            Self::LaumasGross | Self::LaumasNet => 5,
            Self::Value { .. } => 2,
        }
    }

    /// Decodes the [`count`](Self::count) registers that start at [`address`](Self::address), as a value in
    /// `unit`.
    pub fn decode(self, words: &[u16], unit: Unit) -> Reading {
        match (self, words) {
            (Self::LaumasGross, &[status, high, low, _, _]) => {
                read_laumas(status, LAUMAS_GROSS_NEGATIVE, [high, low], unit)
            }
            (Self::LaumasNet, &[status, _, _, high, low]) => {
                read_laumas(status, LAUMAS_NET_NEGATIVE, [high, low], unit)
            }
            (Self::Value { kind, order, .. }, &[first, second]) => {
                let bits = order.join([first, second]);
                match (kind, bits.cast_signed()) {
                    (RegisterType::F32, _) => Reading::from_f32(f32::from_bits(bits), unit),
                    (RegisterType::I32, i32::MIN | i32::MAX) => Reading::Overload,
                    (RegisterType::I32, value) => Reading::from_integer(value.into(), unit),
                }
            }
            _ => Reading::Unreadable,
        }
    }

    /// Encodes a reading as registers. An integer is rounded, and refused if it does not fit.
    pub fn encode(self, reading: Reading, buffer: &mut [u16]) -> Result<&[u16], Error> {
        let words = buffer.get_mut(..self.count().into()).ok_or(Error::BufferTooSmall)?;
        match self {
            Self::LaumasGross | Self::LaumasNet => words.copy_from_slice(&laumas_words(reading)?),
            Self::Value { kind, order, .. } => {
                words.copy_from_slice(&order.split(value_bits(kind, reading)?))
            }
        }
        Ok(words)
    }
}

fn read_laumas(status: u16, negative_bit: u16, words: [u16; 2], unit: Unit) -> Reading {
    if status & LAUMAS_ERROR_BITS != 0 {
        return Reading::InstrumentError;
    }
    if status & LAUMAS_OVERLOAD_BITS != 0 {
        return Reading::Overload;
    }
    // The LCB gives a magnitude and a sign bit. This also reads two's complement, with or without that bit.
    let value = f64::from(WordOrder::HighFirst.join(words).cast_signed());
    Reading::from_integer(if status & negative_bit == 0 { value } else { -value.abs() }, unit)
}

fn laumas_words(reading: Reading) -> Result<[u16; 5], Error> {
    let (status, value) = match reading {
        Reading::Value(sample) => (0, round(sample.value)?),
        Reading::Overload => (LAUMAS_OVERLOAD_BITS, 0),
        Reading::InstrumentError => (LAUMAS_ERROR_BITS, 0),
        _ => return Err(Error::Unrepresentable),
    };
    let signs = if value < 0 { LAUMAS_GROSS_NEGATIVE | LAUMAS_NET_NEGATIVE } else { 0 };
    let [high, low] = WordOrder::HighFirst.split(value.unsigned_abs());
    Ok([status | signs, high, low, high, low])
}

fn value_bits(kind: RegisterType, reading: Reading) -> Result<u32, Error> {
    match (kind, reading) {
        (RegisterType::I32, Reading::Value(sample)) => Ok(round(sample.value)?.cast_unsigned()),
        (RegisterType::I32, Reading::Overload) => Ok(i32::MAX.cast_unsigned()),
        (RegisterType::F32, Reading::Value(sample)) => Ok((sample.value as f32).to_bits()),
        (RegisterType::F32, Reading::NotFinite) => Ok(f32::NAN.to_bits()),
        _ => Err(Error::Unrepresentable),
    }
}

fn round(value: f64) -> Result<i32, Error> {
    let away_from_zero = value + 0.5_f64.copysign(value);
    let fits = away_from_zero.abs() < f64::from(i32::MAX);
    fits.then_some(away_from_zero as i32).ok_or(Error::Unrepresentable)
}
