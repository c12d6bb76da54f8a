//! Load cells: a [`Preset`] or a [`TextFormat`] for those that print lines, and a [`RegisterLayout`] for
//! Modbus transmitters. Each gives a [`Reading`].

mod notice;
mod number;
mod preset;
mod register;
mod text;
mod unit;

pub use preset::{Defaults, Framing, Preset, Request};
pub use register::{RegisterLayout, RegisterType, WordOrder};
pub use text::TextFormat;
pub use unit::Unit;

/// The values that a 24-bit ADC such as the HX711 outputs when it is saturated.
const CONVERTER_RAILS: [f64; 2] = [8_388_607.0, -8_388_608.0];

/// A decoded message from a load cell.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Reading {
    /// A measurement, whether or not the instrument calls it stable.
    Value(Sample),
    /// The load is out of range, in either direction. An HX711 can report a single overload as a glitch.
    Overload,
    /// The instrument reports a failure, or refuses a command.
    InstrumentError,
    /// The device printed `nan`, `inf` or Arduino's `ovf`.
    NotFinite,
    /// The device has started or tared itself, so its zero may have moved. One start can produce several
    /// banners.
    Banner,
    /// The input was not recognised.
    Unreadable,
}

/// A measurement, with the sign that the device gave it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    /// The measured value, in `unit`.
    pub value: f64,
    /// The unit that was printed, or else the format's default unit.
    pub unit: Unit,
    /// The step of the last digit, in `unit`: 0.01 for `8.16`. Encoders print enough decimals to show it.
    pub resolution: f64,
}

impl Reading {
    pub(crate) fn from_integer(value: f64, unit: Unit) -> Self {
        Self::Value(Sample { value, unit, resolution: 1.0 })
    }

    pub(crate) fn from_f32(value: f32, unit: Unit) -> Self {
        if !value.is_finite() {
            return Self::NotFinite;
        }
        let resolution = f64::from(value.abs() - value.abs().next_down());
        Self::Value(Sample { value: value.into(), unit, resolution })
    }
}
