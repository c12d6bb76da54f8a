const STANDARD_GRAVITY_M_S2: f64 = 9.806_65;
const POUND_KG: f64 = 0.453_592_37;

/// The unit of a load. A mass stands for its weight under standard gravity.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Unit {
    /// Raw steps of an ADC or a display. Converting them to a force needs a calibration.
    Counts,
    Newton,
    Millinewton,
    Kilonewton,
    Milligram,
    Gram,
    Kilogram,
    Ounce,
    Pound,
}

impl Unit {
    /// The size of this unit in newtons, or `None` for counts.
    pub fn newtons(self) -> Option<f64> {
        Some(match self {
            Self::Counts => return None,
            Self::Newton => 1.0,
            Self::Millinewton => 1e-3,
            Self::Kilonewton => 1e3,
            Self::Milligram => 1e-6 * STANDARD_GRAVITY_M_S2,
            Self::Gram => 1e-3 * STANDARD_GRAVITY_M_S2,
            Self::Kilogram => STANDARD_GRAVITY_M_S2,
            Self::Ounce => POUND_KG / 16.0 * STANDARD_GRAVITY_M_S2,
            Self::Pound => POUND_KG * STANDARD_GRAVITY_M_S2,
        })
    }

    /// The usual symbol, such as `g`, `mN` or `counts`.
    pub fn symbol(self) -> &'static str {
        self.spellings()[0]
    }

    /// Parses a symbol as instruments print it, ignoring case: `g`, `gF`, `lbs`, `N`.
    pub fn from_symbol(symbol: &str) -> Option<Self> {
        use Unit::*;
        [Counts, Newton, Millinewton, Kilonewton, Milligram, Gram, Kilogram, Ounce, Pound]
            .into_iter()
            .find(|unit| unit.spellings().iter().any(|spelling| spelling.eq_ignore_ascii_case(symbol)))
    }

    fn spellings(self) -> &'static [&'static str] {
        match self {
            Self::Counts => &["counts"],
            Self::Newton => &["N"],
            Self::Millinewton => &["mN"],
            Self::Kilonewton => &["kN"],
            Self::Milligram => &["mg"],
            Self::Gram => &["g", "gf", "grams"],
            Self::Kilogram => &["kg", "kgf"],
            Self::Ounce => &["oz", "ozf"],
            Self::Pound => &["lb", "lbs", "lbf"],
        }
    }
}
