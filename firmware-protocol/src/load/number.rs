//! Numbers as instruments print them.

use core::fmt;

use super::{CONVERTER_RAILS, Reading, Sample, Unit};

/// The magnitude from which a value means an overload. No real load is this large in any unit, and balances
/// print numbers such as `+9999999E+19` when overloaded.
const OVERLOAD_FROM: f64 = 1e10;
const MAX_DECIMALS: usize = 12;

/// Reads a field such as `-  29.182 g`. Without a `default_unit`, the field must include its unit.
pub(super) fn read(field: &[u8], default_unit: Option<Unit>) -> Reading {
    str::from_utf8(field).ok().and_then(|field| parse(field, default_unit)).unwrap_or(Reading::Unreadable)
}

fn parse(field: &str, default_unit: Option<Unit>) -> Option<Reading> {
    let field = field.trim_ascii();
    let sign = if field.starts_with('-') { -1.0 } else { 1.0 };
    let unsigned = field.strip_prefix(['+', '-']).unwrap_or(field).trim_ascii_start();

    let first_word = unsigned.split(' ').next()?;
    if ["nan", "inf", "infinity", "ovf"].iter().any(|word| word.eq_ignore_ascii_case(first_word)) {
        return Some(Reading::NotFinite);
    }
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return None;
    }

    let digits = unsigned.trim_end_matches(|last: char| last.is_ascii_alphabetic());
    let symbol = unsigned.strip_prefix(digits)?;
    let digits = digits.trim_ascii_end();
    let value = sign * digits.parse::<f64>().ok()?;
    let unit = if symbol.is_empty() { default_unit } else { Unit::from_symbol(symbol) }?;
    if value.abs() >= OVERLOAD_FROM || CONVERTER_RAILS.contains(&value) {
        return Some(Reading::Overload);
    }
    Some(Reading::Value(Sample { value, unit, resolution: last_digit_step(digits)? }))
}

fn last_digit_step(digits: &str) -> Option<f64> {
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let decimals = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let power = i16::from(exponent.parse::<i8>().ok()?) - i16::from(u8::try_from(decimals).ok()?).min(127);
    let scale = (0..power.unsigned_abs()).fold(1.0, |scale, _| scale * 10.0);
    Some(if power < 0 { 1.0 / scale } else { scale })
}

/// Formats a sample's value at its resolution, padded to the format string's width. Zero padding also adds a
/// sign.
pub(super) struct Printed(pub Sample);

impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Sample { value, resolution, .. } = self.0;
        // The margin keeps a rounding error in the resolution from adding a digit.
        let steps = core::iter::successors(Some(0.999), |step| Some(step / 10.0));
        let decimals = steps.take(MAX_DECIMALS).take_while(|&step| step > resolution).count();
        let width = f.width().unwrap_or(0);
        if f.sign_aware_zero_pad() {
            write!(f, "{value:+0width$.decimals$}")
        } else {
            write!(f, "{value:width$.decimals$}")
        }
    }
}
