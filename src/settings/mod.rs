//! Bench and scenario files: load, layer, validate.
//!
//! The types are the specification: their doc comments and ranges become the JSON Schema that
//! editors use and that every layer is checked against.

mod bench;
mod check;
mod control;
mod devices;
mod physical;
mod problem;
mod scenario;
mod step;
mod twin;

pub use bench::*;
pub use check::*;
pub use control::*;
pub use devices::*;
pub use physical::*;
pub use problem::*;
pub use scenario::*;
pub use step::*;
pub use twin::*;

use serde::{Deserialize, Serialize};

/// Every layer, merged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Settings {
    #[serde(flatten)]
    pub scenario: Scenario,
    #[serde(flatten)]
    pub bench: Bench,
}
