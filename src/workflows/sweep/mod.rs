//! One scenario, many times on the twin, over grids and distributions of its settings.
//!
//! A run depends only on the sweep's [`Definition`] and its own number. Rows go to the CSV file in
//! order, and the results are worked out from that file, so threads and shards cannot show in them.

mod command;
mod definition;
mod merge;
mod page;
mod parameter;
mod results;
mod rows;
mod sensitivity;
mod shard;
mod spread;
mod statistics;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use definition::{Definition, MAX_RUNS};
pub use merge::Shards;
pub use parameter::Parameter;
pub use results::{Results, percent};
pub use rows::CSV_FILE;
pub use shard::Shard;

use super::Batch;
use crate::recording::RecordingError;
use crate::session::runtime::Interrupts;
use crate::session::verdict::Ending;
use crate::session::{Folder, Options, Plan, RunError};
use crate::settings::{Layers, SettingsError};
use crate::signals::{PlantKind, Timing};
use definition::{Identity, Trial};
use rows::{Row, RowWriter};

/// Rows wait in memory until their round is over. A thread idles for half a run in each.
const ROUND_PER_THREAD: usize = 128;
/// If this many runs from all over a sweep are refused, it is the command that is wrong.
const PROBES: u64 = 200;

#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    /// Ends with the remedy.
    #[error("{0}")]
    Usage(String),
    #[error("no run that was tried can start. The first: {0}")]
    AllRefused(RunError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error(transparent)]
    Recording(#[from] RecordingError),
}

pub struct Sweep {
    identity: Identity,
    layers: Layers,
}

impl Sweep {
    pub fn plan(definition: Definition) -> Result<Self, SweepError> {
        definition.validate().map_err(SweepError::Usage)?;
        let layers = Layers::read(&definition.sources())?;
        let total = definition.total_runs();
        // A large prime stride does not fall in step with the grid.
        let probe = |count: u64| {
            let index = if total <= PROBES { count } else { count * 2_147_483_647 % total };
            let plan = plan_trial(&layers, &definition, &definition.trial(index))?;
            let header = plan.header();
            let checks = plan.judge()?.conclude(&header, Ending::Completed, Timing::default()).checks;
            Ok((header, checks))
        };
        let (header, checks) = probe(0)
            .or_else(|first| (1..total.min(PROBES)).find_map(|count| probe(count).ok()).ok_or(first))
            .map_err(SweepError::AllRefused)?;
        let identity = Identity {
            name: header.scenario,
            version: header.version,
            settings_hash: header.settings_hash,
            checks: checks.into_iter().map(|check| check.name).collect(),
            definition,
        };
        Ok(Self { identity, layers })
    }

    pub fn runs_in(&self, shard: Shard) -> u64 {
        let runs = shard.runs_of(self.identity.definition.total_runs());
        runs.end - runs.start
    }

    pub fn claim(&self, folder: &Folder) -> Result<PathBuf, RecordingError> {
        claim(folder, &self.identity)
    }

    /// Fills the folder. After an interruption, the results are those of the runs that had finished.
    pub fn run(
        &self,
        shard: Shard,
        dir: &Path,
        batch: &Batch,
        interrupts: &Interrupts,
        on_finished: &(dyn Fn() + Sync),
    ) -> Result<Results, SweepError> {
        let mut writer = RowWriter::create(dir, &self.identity)?;
        let mut left = shard.runs_of(self.identity.definition.total_runs());
        while !left.is_empty() && !interrupts.stop_requested() {
            let round: Vec<u64> = left.by_ref().take(ROUND_PER_THREAD * batch.threads()).collect();
            let rows = batch.map(&round, |&index| self.play(index, interrupts).inspect(|_| on_finished()));
            writer.append(rows.into_iter().flatten().map(Ok))?;
        }
        Ok(Results::write(dir, &self.identity, shard)?)
    }

    /// `None` if it was interrupted.
    fn play(&self, index: u64, interrupts: &Interrupts) -> Option<Row> {
        if interrupts.stop_requested() {
            return None;
        }
        let definition = &self.identity.definition;
        let summary = plan_trial(&self.layers, definition, &definition.trial(index))
            .and_then(|plan| plan.run_unrecorded(interrupts, &mut []));
        match summary {
            _ if interrupts.stop_requested() => None,
            Ok(summary) => Some(Row::of(index, &summary)),
            Err(error) => Some(Row::refused(index, &error)),
        }
    }
}

fn plan_trial(layers: &Layers, definition: &Definition, trial: &Trial) -> Result<Plan, RunError> {
    let loaded = layers.with_overrides(&definition.assignments(trial))?.merge(PlantKind::Twin)?;
    let allow_unstable = definition.allow_unstable;
    Plan::new(loaded, Options { seed: trial.seed, allow_unstable, ..Options::default() })
}

fn claim(folder: &Folder, identity: &Identity) -> Result<PathBuf, RecordingError> {
    folder.claim_for(&format!("sweep-{}", identity.name), PlantKind::Twin, &results::FILES)
}
