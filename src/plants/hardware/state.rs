//! What is remembered of a bench between runs, in a file beside its bench file.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::settings;
use crate::settings::{Bench, folder_of, write_atomically};
use crate::signals::FaultSet;

const FORMAT: u32 = 1;
const HEADER: &str = "# Written by tiptilt. Change it with `tiptilt reset`, `home` and `calibrate`.\n";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BenchState {
    format: u32,
    /// Latched until `tiptilt reset`.
    pub faults: FaultSet,
    /// The `load_cell.tare` that was in use when the cell restarted under load. It needs another.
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
    /// Where it was homed. `None` once the drive has restarted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub zero_counts: Option<i32>,
    /// Where it was left. `None` while it may be moving.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rest_counts: Option<i32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TetherState {
    /// `tether.length_m` before the spool turned. Once that key changes, the rest is out of date.
    pub described_length_m: f64,
    pub length_m: f64,
    /// The spool's position at `length_m`.
    pub spool_counts: i32,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{0}")]
pub struct StateError(String);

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
    /// `bench.state.toml` for `bench.toml`, beside the real file if that is a link.
    pub fn path(bench_path: &Path) -> PathBuf {
        bench_path.canonicalize().unwrap_or_else(|_| bench_path.to_owned()).with_extension("state.toml")
    }

    /// A bench with no state file has nothing to remember.
    pub fn load(bench_path: &Path) -> Result<Self, StateError> {
        let path = Self::path(bench_path);
        if path.try_exists().is_ok_and(|exists| !exists) {
            return Ok(Self::default());
        }
        let text = settings::read_text(&path).map_err(|error| StateError(error.to_string()))?;
        Self::parse(&text).map_err(|what| {
            let remedy = "repair it, or delete it, then home the legs and check tether.length_m";
            StateError(format!("{}: {what}; {remedy}", path.display()))
        })
    }

    fn parse(text: &str) -> Result<Self, String> {
        let state: Self = toml::from_str(text).map_err(|error| error.to_string().trim_end().to_owned())?;
        if state.format != FORMAT {
            return Err(format!("its format is {}, and this version reads {FORMAT}", state.format));
        }
        match state.tether.filter(|tether| !(1e-6..=1e3).contains(&tether.length_m)) {
            Some(tether) => Err(format!("tether.length_m is {}", tether.length_m)),
            None => Ok(state),
        }
    }

    /// Reads, changes and writes the file as one step, so that no other writer's change is lost.
    pub fn update(bench_path: &Path, change: impl FnOnce(&mut Self)) -> Result<(), StateError> {
        let path = Self::path(bench_path);
        let failed = |error: io::Error| StateError(format!("cannot write {}: {error}", path.display()));
        let folder = File::open(folder_of(&path)).map_err(failed)?;
        // Some network file systems have no locks, and the state is worth more than the lock.
        let _ = folder.lock();
        let before = Self::load(bench_path)?;
        let mut after = before.clone();
        change(&mut after);
        if after == before {
            return Ok(());
        }
        let text = toml::to_string(&after).map_err(io::Error::other).map_err(failed)?;
        write_atomically(&path, format!("{HEADER}{text}")).map_err(failed)
    }

    /// Gives `bench` the tether length that the spool was left at.
    pub fn apply(&self, bench: &mut Bench) {
        if let Some(tether) = self.tether_of(bench) {
            bench.tether.length_m = tether.length_m;
        }
    }

    /// Before or after [`Self::apply`].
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
    use crate::signals::Fault;

    #[test]
    fn writers_do_not_lose_each_others_changes() {
        let folder = tempfile::tempdir().unwrap();
        let bench = folder.path().join("bench.toml");
        let faults = [Fault::PoseStale, Fault::DriveAlarm, Fault::OverSpeed, Fault::EmergencyStop];
        std::thread::scope(|scope| {
            for fault in faults {
                let bench = &bench;
                scope.spawn(move || BenchState::update(bench, |state| state.faults.insert(fault)).unwrap());
            }
        });
        assert_eq!(BenchState::load(&bench).unwrap().faults, faults.into_iter().collect());
    }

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

    #[test]
    fn a_damaged_file_is_never_taken_for_a_clean_bench() {
        let folder = tempfile::tempdir().unwrap();
        let bench = folder.path().join("bench.toml");
        for text in ["", "format = 1\nfaults = [\"pose_st", "format = 2\nfaults = []"] {
            std::fs::write(BenchState::path(&bench), text).unwrap();
            assert!(BenchState::load(&bench).unwrap_err().to_string().contains("bench.state.toml"));
            assert!(BenchState::update(&bench, |_| ()).is_err());
        }
    }
}
