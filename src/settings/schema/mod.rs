//! The settings as types. Nothing here reads a file.
//!
//! The types are the specification: their doc comments and ranges become the JSON Schema that
//! editors use and that every layer is checked against.

mod bench;
mod built;
mod check;
mod control;
mod devices;
mod external;
mod flatness;
mod merged;
mod payload_rules;
mod payloads;
mod physical;
mod scenario;
mod step;
mod twin;
mod twin_effects;

pub use bench::*;
pub use built::*;
pub use check::*;
pub use control::*;
pub use devices::*;
pub use external::*;
pub use flatness::*;
pub use merged::*;
pub use payloads::*;
pub use physical::*;
pub use scenario::*;
pub use step::*;
pub use twin::*;
pub use twin_effects::*;
