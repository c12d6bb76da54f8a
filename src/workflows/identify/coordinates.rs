//! The free parameters of a fit, and the conversion between its coordinates and the physics.

use crate::plants::twin::reduced::{Parameter, Physics};
use crate::signals::Vec2;

/// A fit's coordinates: how many `prior_width`s each free parameter lies from its value in `origin`.
#[derive(Debug, Clone)]
pub struct Coordinates {
    pub origin: Physics,
    pub free: Vec<Parameter>,
    /// Whether Young's modulus is fixed, so that the stiffness follows the length.
    pub keeps_modulus: bool,
}

impl Coordinates {
    pub fn physics_at(&self, offsets: &[f64]) -> Physics {
        let (mut physics, mut stiffness) = (self.origin, self.origin);
        for (parameter, offset) in self.free.iter().zip(offsets) {
            parameter.shift(
                if *parameter == Parameter::Stiffness { &mut stiffness } else { &mut physics },
                *offset,
            );
        }
        // The data locate the tether's end far better than its anchor, so moving the anchor leaves the end in
        // place.
        if self.free.contains(&Parameter::Length) {
            physics.length_m += anchor_distance_m(&physics) - anchor_distance_m(&self.origin);
        }
        if !self.keeps_modulus {
            Parameter::Stiffness.set(&mut physics, Parameter::Stiffness.of(&stiffness));
        }
        physics
    }

    pub fn offsets_of(&self, physics: &Physics) -> Vec<f64> {
        let offset = |parameter: &Parameter| match parameter {
            Parameter::Length => self.offset(
                *parameter,
                physics.length_m - anchor_distance_m(physics) + anchor_distance_m(&self.origin),
            ),
            _ => self.offset(*parameter, parameter.of(physics)),
        };
        self.free.iter().map(offset).collect()
    }

    /// The coordinate at which the parameter has this value.
    pub fn offset(&self, parameter: Parameter, value: f64) -> f64 {
        let from = parameter.of(&self.origin);
        let amount = if parameter.is_relative() { (value / from).ln() } else { value - from };
        amount / parameter.spec().prior_width
    }
}

fn anchor_distance_m(physics: &Physics) -> f64 {
    Vec2::from(physics.anchor_m).norm()
}
