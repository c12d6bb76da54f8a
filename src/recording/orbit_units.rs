//! Conversion from bench units to orbital units.

use crate::settings::ScaleFactors;

/// The scale factor for a value in this unit, or `None` for angles and counts, which do not scale.
pub fn orbit_factor(scale: ScaleFactors, unit: &str) -> Option<f64> {
    match unit {
        "m" => Some(scale.length),
        "s" => Some(scale.time),
        "kg" => Some(scale.mass),
        "m/s" => Some(scale.speed()),
        "m/s²" => Some(scale.speed() / scale.time),
        "rad/s" | "°/s" | "1/s" | "Hz" => Some(1.0 / scale.time),
        "N" => Some(scale.force()),
        "N m" => Some(scale.force() * scale.length),
        "N s" => Some(scale.force() * scale.time),
        _ => None,
    }
}
