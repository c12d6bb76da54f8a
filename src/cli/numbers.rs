//! Parsers for the numbers that flags take.

use crate::signals::Vec2;

/// Parses a finite number. JSON would turn NaN or infinity into null, which reads as an omitted key.
pub fn finite(text: &str) -> Result<f64, String> {
    within(f64::MIN, f64::MAX)(text).map_err(|_| "give a finite number".to_owned())
}

pub fn within(min: f64, max: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    move |text| {
        let number = text.trim().parse().ok().filter(|number| (min..=max).contains(number));
        number.ok_or_else(|| format!("give a number from {min} to {max}"))
    }
}

pub fn seconds(text: &str) -> Result<f64, String> {
    within(0.01, 1e7)(text)
}

pub fn point_m(text: &str) -> Result<Vec2, String> {
    let metres = |text| within(-20.0, 20.0)(text).ok();
    let point_m = text.split_once(',').and_then(|(x, y)| Some(Vec2::new(metres(x)?, metres(y)?)));
    point_m.ok_or_else(|| "give x and y in metres from the table's centre, such as -0.2,0.1".to_owned())
}
