//! The parameters that the user has measured, which the fit must not change.

use strum::IntoEnumIterator;

use crate::plants::twin::reduced::{Parameter, Physics};
use crate::settings::{Bench, Problem};

/// Parameters that are held at given values.
#[derive(Debug, Default)]
pub struct Fixed {
    values: Vec<(Parameter, f64)>,
    /// Whether the stiffness was given as a modulus, so that it follows the length.
    pub keeps_modulus: bool,
}

impl Fixed {
    /// Adds a `KEY=VALUE` assignment, whose key is a bench file's key or a parameter's name.
    pub fn add(&mut self, assignment: &str, described: &Bench) -> Result<(), Problem> {
        let (key, value) = assignment.split_once('=').ok_or_else(|| {
            Problem::new(assignment, "this has no value", "write KEY=VALUE, such as floater.mass_kg=1.02")
        })?;
        let key = key.trim();
        let named = Parameter::iter().find(|parameter| parameter.spec().name == key);
        if let Some(parameter @ (Parameter::Stiffness | Parameter::LoadZero)) = named {
            let is_possible = |value: &f64| value.is_finite() && (parameter.is_signed() || *value > 0.0);
            let number = value.trim().parse().ok().filter(is_possible);
            let refusal = || {
                Problem::new(key, format!("`{value}` is not possible"), "give the number that was measured")
            };
            self.values.push((parameter, number.ok_or_else(refusal)?));
            return Ok(());
        }
        let key = named.and_then(|parameter| parameter.spec().key).unwrap_or(key);
        let is_under_key = |parameter: &Parameter| {
            let rest = parameter.spec().key.and_then(|own| own.strip_prefix(key));
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
        };
        let parameters: Vec<_> = Parameter::iter().filter(is_under_key).collect();
        if parameters.is_empty() {
            let names: Vec<_> = Parameter::iter().map(|parameter| parameter.spec().name).collect();
            let remedy = format!("give the bench file's key for one of {}, or that name", names.join(", "));
            return Err(Problem::new(key, "this is not fitted", remedy));
        }
        let assignments = [format!("{key}={value}"), "camera.fixed_to='lab'".to_owned()];
        let changed = described.rebuilt(None, &assignments).map_err(|error| error.problem)?;
        let physics = Physics::of(&changed.describing(&changed.as_built()?));
        self.keeps_modulus |= parameters.contains(&Parameter::Stiffness);
        self.values.extend(parameters.into_iter().map(|parameter| (parameter, parameter.of(&physics))));
        Ok(())
    }

    pub fn holds(&self, parameter: Parameter) -> bool {
        self.values.iter().any(|(own, _)| *own == parameter)
    }

    /// Returns `physics` with the fixed values applied.
    pub fn over(&self, mut physics: Physics) -> Physics {
        // Order matters: a stiffness in N/m applies to the fixed length, and a modulus to any length.
        let is_late = |parameter: Parameter| (parameter == Parameter::Stiffness) != self.keeps_modulus;
        for late in [false, true] {
            let values = self.values.iter().filter(|(parameter, _)| is_late(*parameter) == late);
            values.for_each(|(parameter, value)| parameter.set(&mut physics, *value));
        }
        physics
    }
}
