//! The checks of the property tests, for the fuzz targets.

#[path = "../../tests/formats/invariants.rs"]
pub mod invariants;
