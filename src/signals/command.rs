//! What the cycle tells a plant.

use serde::{Deserialize, Serialize};

use super::Tilt;

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub legs: Motion<Tilt>,
    pub spool: Motion<SpoolTarget>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Motion<T> {
    /// Send nothing: the drive finishes its last move and stays there.
    #[default]
    Idle,
    /// An absolute target, so that a dead controller cannot leave a motor running.
    MoveTo(T),
    /// Stop at once, wherever that is.
    Halt,
}

/// The spool turns toward `length_m` at `speed_m_s`, and stops dead if it gets there. The target
/// leads by a fraction of a second, so that it turns smoothly between two updates of a slow bus.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct SpoolTarget {
    pub length_m: f64,
    /// Never negative.
    pub speed_m_s: f64,
}
