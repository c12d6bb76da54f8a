//! Formatting of numbers for people to read.

/// The value to four significant digits, without trailing zeros.
pub fn figure(value: f64) -> String {
    with_digits(value, 4)
}

/// The value to four significant digits, with its unit if it has one.
pub fn quantity(value: f64, unit: &str) -> String {
    with_unit(figure(value), unit)
}

/// Like [`quantity`], with enough digits to tell the value from `limit`, so that no message says that 0.13 is
/// above 0.13.
pub fn quantity_beside(value: f64, limit: f64, unit: &str) -> String {
    let digits = (4..17).find(|digits| with_digits(value, *digits) != with_digits(limit, *digits));
    with_unit(with_digits(value, digits.unwrap_or(4)), unit)
}

pub fn with_unit(number: String, unit: &str) -> String {
    if matches!(unit, "" | "°" | "%") { number + unit } else { format!("{number} {unit}") }
}

pub fn rounded(value: f64, decimals: i32) -> f64 {
    let factor = 10_f64.powi(decimals);
    // Adding zero turns -0.0 into 0.0.
    (value * factor).round() / factor + 0.0
}

/// The value rounded to `digits` significant digits.
pub fn significant(value: f64, digits: usize) -> f64 {
    format!("{value:.0$e}", digits - 1).parse().unwrap_or(value)
}

fn with_digits(value: f64, digits: usize) -> String {
    let rounded = significant(value, digits);
    match rounded.abs() {
        0.0 => "0".to_owned(),
        1e-6..1e4 => rounded.to_string(),
        1e4..1e9 => value.round().to_string(),
        _ => format!("{rounded:e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_short_and_never_hide_a_difference() {
        assert_eq!(
            [0.001_234_56, -0.0, 2.0, 360_001.0, 1.5e-9].map(figure),
            ["0.001235", "0", "2", "360001", "1.5e-9"]
        );
        assert_eq!(quantity_beside(0.130_004, 0.13, "N"), "0.130004 N");
        assert_eq!(quantity_beside(0.13, 0.13, "°"), "0.13°");
    }
}
