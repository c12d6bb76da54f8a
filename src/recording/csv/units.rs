//! The units that other tools log in.

use std::f64::consts::PI;

/// Each unit's symbol and other names, the tiptilt unit that it converts to, and the conversion factor.
const UNITS: &[(&[&str], &str, f64)] = &[
    (&["s", "sec", "second"], "s", 1.0),
    (&["ms", "msec", "millisecond"], "s", 1e-3),
    (&["us", "usec", "microsecond"], "s", 1e-6),
    (&["ns", "nanosecond"], "s", 1e-9),
    (&["min", "minute"], "s", 60.0),
    (&["h", "hr", "hour"], "s", 3600.0),
    (&["m", "meter", "metre"], "m", 1.0),
    (&["cm", "centimeter", "centimetre"], "m", 1e-2),
    (&["mm", "millimeter", "millimetre"], "m", 1e-3),
    (&["um"], "m", 1e-6),
    (&["in", "inch"], "m", 0.0254),
    (&["m/s"], "m/s", 1.0),
    (&["cm/s"], "m/s", 1e-2),
    (&["mm/s"], "m/s", 1e-3),
    (&["N", "newton"], "N", 1.0),
    (&["mN"], "N", 1e-3),
    (&["kN"], "N", 1e3),
    (&["gf", "g", "gram"], "N", 9.806_65e-3),
    (&["kgf", "kg"], "N", 9.806_65),
    (&["lbf", "lb"], "N", 4.448_221_615_260_5),
    (&["deg", "°", "degree"], "°", 1.0),
    (&["rad", "radian"], "°", 180.0 / PI),
];

/// The conversion factor from `unit` to `ours`. A spelled-out name may be plural and in any letter case.
pub fn factor_of(unit: &str, ours: &str) -> Option<f64> {
    let (symbol, word) = (unit.replace(['µ', 'μ'], "u"), unit.to_lowercase());
    let is_named = |name: &&str| *name == symbol || name.len() > 2 && word.trim_end_matches('s') == *name;
    UNITS.iter().find(|(names, to, _)| *to == ours && names.iter().any(is_named)).map(|(.., factor)| *factor)
}

/// The symbols of the units that convert to `ours`.
pub fn symbols_for(ours: &str) -> impl Iterator<Item = &'static str> {
    UNITS.iter().filter(move |(_, to, _)| *to == ours).map(|(names, ..)| names[0])
}

/// Splits a heading such as `Time (s)` or `x [mm]` into the name and the unit.
pub fn name_and_unit(heading: &str) -> Option<(&str, &str)> {
    heading.strip_suffix([')', ']'])?.rsplit_once(['(', '[']).map(|(name, unit)| (name.trim(), unit.trim()))
}
