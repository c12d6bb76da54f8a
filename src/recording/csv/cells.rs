//! Parses numbers as spreadsheets and loggers write them in any locale.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Deserialize;

const NO_VALUE: &[&str] = &["", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
pub enum Decimal {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

impl Decimal {
    /// The decimal mark, and the thousands separator that goes with it.
    fn marks(self) -> (char, char) {
        if self == Self::Point { ('.', ',') } else { (',', '.') }
    }

    /// The decimal mark that this cell must have been written with, if it is unambiguous. `1,234` could have
    /// either.
    pub fn shown_by(cell: &str) -> Option<Self> {
        let fits = |decimal: Self| decimal.parse(cell).is_some();
        match (fits(Self::Point), fits(Self::Comma)) {
            (true, false) => Some(Self::Point),
            (false, true) => Some(Self::Comma),
            _ => None,
        }
    }

    /// Parses a cell. Returns NaN if it is empty or marks a missing value, and `None` if it is not a number.
    pub fn parse(self, cell: &str) -> Option<f64> {
        if self == Self::Point
            && let Ok(value) = cell.parse::<f64>()
        {
            return Some(value).filter(|value| !value.is_infinite());
        }
        let cell = cell.trim();
        if NO_VALUE.iter().any(|word| cell.eq_ignore_ascii_case(word)) {
            return Some(f64::NAN);
        }
        let (decimal, thousands) = self.marks();
        let cell =
            if cell.contains('−') { Cow::Owned(cell.replace('−', "-")) } else { Cow::Borrowed(cell) };
        let (whole, fraction) = cell.split_once(decimal).unwrap_or((&cell, ""));
        if fraction.contains(thousands) {
            return None;
        }
        let whole = ungrouped(whole, &[thousands, ' ', '\u{a0}', '\u{202f}', '\''])?;
        let text = if fraction.is_empty() { whole } else { format!("{whole}.{fraction}") };
        text.parse().ok().filter(|value: &f64| value.is_finite())
    }
}

/// Escapes text with a leading apostrophe if a spreadsheet would otherwise read it as a formula.
pub fn as_text(text: &str) -> String {
    let is_formula = text.starts_with(['=', '+', '-', '@', '\t', '\r', '\'']) && text.parse::<f64>().is_err();
    if is_formula { format!("'{text}") } else { text.to_owned() }
}

/// Removes the thousands separators, or returns `None` if they are not in valid places.
fn ungrouped(whole: &str, marks: &[char]) -> Option<String> {
    let Some((first, rest)) = whole.split_once(marks) else { return Some(whole.to_owned()) };
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let lead = first.trim_start_matches(['-', '+']);
    let leads = (1..=3).contains(&lead.len()) && digits(lead) && !lead.starts_with('0');
    (leads && rest.split(marks).all(|group| group.len() == 3 && digits(group)))
        .then(|| whole.replace(marks, ""))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Decimal::{self, Comma, Point};

    #[test]
    fn each_country_gets_its_own_reading() {
        for (decimal, cell, value) in [
            (Point, " 1,234.5 ", Some(1234.5)),
            (Comma, "1.234,5", Some(1234.5)),
            (Comma, "1\u{a0}234", Some(1234.0)),
            (Comma, "−1,5E-03", Some(-0.0015)),
            (Point, "0,123", None),
            (Comma, "0.5", None),
            (Point, "inf", None),
            (Point, "12 mm", None),
        ] {
            assert_eq!(decimal.parse(cell), value, "{cell}");
        }
        assert!(Comma.parse("#N/A").unwrap().is_nan());
        assert_eq!(
            ["1,234", "12", "0,123", "1.2345"].map(Decimal::shown_by),
            [None, None, Some(Comma), Some(Point)]
        );
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn a_number_reads_the_same_with_either_mark(value in -1e9..1e9_f64, exponent in -20..3) {
            let value = value * 10_f64.powi(exponent);
            for text in [format!("{value}"), format!("{value:E}")] {
                prop_assert_eq!(Point.parse(&text), Some(value));
                prop_assert_eq!(Comma.parse(&text.replace('.', ",")), Some(value));
            }
        }

        #[test]
        fn no_text_reads_as_infinite(cell in "[-+0-9.,eE '−a-z]{0,12}") {
            prop_assert!(![Point, Comma].iter().any(|decimal| decimal.parse(&cell).is_some_and(f64::is_infinite)));
        }
    }
}
