//! The bench state that persists between runs.

use serde::{Deserialize, Serialize};

use crate::settings::Bench;
use crate::signals::FaultSet;

const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BenchState {
    format: u32,
    /// The faults that stay latched until `tiptilt reset`.
    pub faults: FaultSet,
    /// The `load_cell.tare` that was in use when the cell restarted under load. The cell needs a new tare.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spoilt_tare: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll: Option<LegState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pitch: Option<LegState>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tether: Option<TetherState>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LegState {
    /// The count at which the leg was homed, or `None` once the drive has restarted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zero_counts: Option<i32>,
    /// The count at which the leg was left, or `None` while it may be moving.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest_counts: Option<i32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TetherState {
    /// The value of `tether.length_m` before the spool turned. If that key changes, this state no longer
    /// applies.
    pub described_length_m: f64,
    pub length_m: f64,
    /// The spool's position at `length_m`.
    pub spool_counts: i32,
}

impl Default for BenchState {
    fn default() -> Self {
        Self {
            format: FORMAT,
            faults: FaultSet::NONE,
            spoilt_tare: None,
            roll: None,
            pitch: None,
            tether: None,
        }
    }
}

impl BenchState {
    /// Parses and validates a state file's text.
    pub(super) fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let state: Self = toml::from_str(text)?;
        let refuse = |what: String| Err(serde::de::Error::custom(what));
        match state.tether.filter(|tether| !(1e-6..=1e3).contains(&tether.length_m)) {
            _ if state.format != FORMAT => {
                refuse(format!("its format is {}, and this version reads {FORMAT}", state.format))
            }
            Some(tether) => refuse(format!("tether.length_m is {}", tether.length_m)),
            None => Ok(state),
        }
    }

    /// Sets `bench`'s tether length to the one at which the spool was left.
    pub fn apply(&self, bench: &mut Bench) {
        if let Some(tether) = self.tether_of(bench) {
            bench.tether.length_m = tether.length_m;
        }
    }

    /// The saved tether state, if it applies to `bench`. This works both before and after [`Self::apply`].
    pub(super) fn tether_of(&self, bench: &Bench) -> Option<TetherState> {
        self.tether
            .filter(|tether| [tether.described_length_m, tether.length_m].contains(&bench.tether.length_m))
    }

    pub fn needs_tare(&self, bench: &Bench) -> bool {
        self.spoilt_tare == Some(bench.load_cell.tare.unwrap_or(0.0))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_remembered_length_yields_to_an_edit() {
        let tether = TetherState { described_length_m: 1.16, length_m: 1.0, spool_counts: -5 };
        let state = BenchState { tether: Some(tether), ..BenchState::default() };
        for (described_m, expected_m) in [(1.16, 1.0), (1.2, 1.2)] {
            let mut bench = Bench::reference();
            bench.tether.length_m = described_m;
            state.apply(&mut bench);
            assert_eq!(bench.tether.length_m, expected_m);
        }
    }
}
