//! Bench and scenario files: load, layer, validate.
//!
//! The types are the specification: their doc comments and ranges become the JSON Schema that
//! editors use and that every layer is checked against.

mod atomic;
mod authority;
mod bench;
mod built_in;
mod check;
mod control;
mod devices;
mod document;
mod draft;
mod editor;
mod encoding;
mod key;
mod layer;
mod load;
mod physical;
mod problem;
mod rebuild;
mod scenario;
mod shape;
mod step;
mod strict;
#[cfg(test)]
mod tests;
mod text;
mod twin;
mod twin_effects;

pub use atomic::*;
pub use authority::check_changes;
pub use bench::*;
pub use built_in::BuiltIn;
pub use check::*;
pub use control::*;
pub use devices::*;
pub use document::Document;
pub use draft::Draft;
pub use editor::*;
pub use encoding::{Encoding, saved_like};
pub use layer::key_of_variable;
pub use load::*;
pub use physical::*;
pub use problem::*;
pub use scenario::*;
pub use shape::json_schema;
pub use step::*;
pub use strict::from_json;
pub use text::read_text;
pub use twin::*;
pub use twin_effects::*;

use serde::{Deserialize, Serialize};

use crate::signals::PlantKind;

/// Every layer, merged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Settings {
    #[serde(flatten)]
    pub scenario: Scenario,
    #[serde(flatten)]
    pub bench: Bench,
}

impl Settings {
    /// Checks across keys. Those that need gains or devices are the preflight's.
    pub fn validate(&self, plant: PlantKind) -> Result<(), Problem> {
        self.bench.validate()?;
        if plant != PlantKind::Hardware {
            self.bench.validate_twin(&self.scenario.start)?;
        }
        self.scenario.checks.iter().enumerate().try_for_each(|(index, check)| check.validate(index))
    }
}
