//! Input shapers, which split a command into delayed parts whose vibrations cancel.

use arrayvec::ArrayVec;
use serde::{Deserialize, Serialize};

/// An input shaper: a cascade of zero-vibration (ZV) stages. Each mode needs one stage, or two for ZVD. An
/// empty shaper leaves the command unchanged.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Shaper(pub ArrayVec<ShaperStage, 4>);

/// One ZV stage. It passes `first_share` of a command at once, and the rest after `delay_s`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ShaperStage {
    pub first_share: f64,
    pub delay_s: f64,
}

impl Shaper {
    /// The shaper's impulses, each as its delay and amplitude. The amplitudes add up to 1.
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
