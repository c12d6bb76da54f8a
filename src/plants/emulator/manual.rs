//! The actions that an operator performs by hand at a real bench.

use std::str::FromStr;

use super::error::ActionError;
use crate::plants::hardware::plan::weight_n;
use crate::signals::Vec2;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ManualAction {
    /// Puts the floater at a position and holds it there.
    Place {
        position_m: Vec2,
    },
    Release,
    /// Hangs a weight on the load cell, replacing any earlier one.
    Hang {
        weight_n: f64,
    },
}

impl FromStr for ManualAction {
    type Err = ActionError;

    fn from_str(line: &str) -> Result<Self, ActionError> {
        let mut words = line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
        let verb = words.next();
        let number = |word: &str| word.parse().ok().filter(|number: &f64| number.abs() <= 1e6);
        match (verb, words.map(number).collect::<Option<Vec<_>>>().as_deref()) {
            (Some("place"), Some(&[x_m, y_m])) => Ok(Self::Place { position_m: Vec2::new(x_m, y_m) }),
            (Some("release"), Some([])) => Ok(Self::Release),
            (Some("hang"), Some(&[mass_g])) if mass_g >= 0.0 => Ok(Self::Hang { weight_n: weight_n(mass_g) }),
            _ => Err(ActionError::Unknown(line.trim().to_owned())),
        }
    }
}
