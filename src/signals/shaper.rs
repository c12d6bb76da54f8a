//! Input shapers, which split a command into parts whose vibrations cancel.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

/// A chain of zero-vibration stages. Two modes need two, or four as ZVD. Without any, it changes nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shaper(pub ArrayVec<ShaperStage, 4>);

/// Gives one share of a command at once, and the rest later.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ShaperStage {
    pub first_share: f64,
    pub delay_s: f64,
}

impl Shaper {
    /// Each part's delay and share. The shares add up to 1.
    pub fn parts(&self) -> impl Iterator<Item = (f64, f64)> {
        (0..1_u32 << self.0.len()).map(|delayed| {
            self.0.iter().enumerate().fold((0.0, 1.0), |(delay_s, share), (index, stage)| {
                if delayed >> index & 1 == 0 {
                    (delay_s, share * stage.first_share)
                } else {
                    (delay_s + stage.delay_s, share * (1.0 - stage.first_share))
                }
            })
        })
    }
}
