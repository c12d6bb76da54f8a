//! What a person does at a real bench.

use std::str::FromStr;

use crate::plants::hardware::plan::weight_n;
use crate::signals::Vec2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Hand {
    /// Puts the floater there, and holds it.
    Place {
        position_m: Vec2,
    },
    Release,
    /// On the load cell, in place of what hung there.
    Hang {
        weight_n: f64,
    },
}

impl FromStr for Hand {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let mut words = line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        let verb = words.next();
        let number = |word: &str| word.parse().ok().filter(|number: &f64| number.abs() <= 1e6);
        match (verb, words.map(number).collect::<Option<Vec<_>>>().as_deref()) {
            (Some("place"), Some(&[x_m, y_m])) => Ok(Self::Place { position_m: Vec2::new(x_m, y_m) }),
            (Some("release"), Some([])) => Ok(Self::Release),
            (Some("hang"), Some(&[mass_g])) if mass_g >= 0.0 => Ok(Self::Hang { weight_n: weight_n(mass_g) }),
            _ => Err(format!("{:?} is not `place X Y` in metres, `release` or `hang GRAMS`", line.trim())),
        }
    }
}
