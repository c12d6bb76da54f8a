//! The plant that a scenario is checked against.

use crate::signals::{Equipment, PlantKind};

/// What a scenario is going to run on.
#[derive(Debug, Clone, Copy)]
pub struct Conditions {
    pub plant: PlantKind,
    pub equipment: Equipment,
    /// The time between two commands to the same leg; zero on the twin.
    pub bus_period_s: f64,
    pub allow_unstable: bool,
}
