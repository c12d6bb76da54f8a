//! Plans a sweep, and runs it.

use std::path::{Path, PathBuf};

use super::definition::{DefinitionError, RunInputs, SweepDefinition, SweepIdentity};
use super::files::{claim, write_results};
use super::results::SweepResults;
use super::rows::{RowWriter, SweepRow};
use super::shard::Shard;
use crate::recording::RecordingError;
use crate::session::runtime::Interrupts;
use crate::session::verdict::RunEnd;
use crate::session::{self, Environment, RunOptions};
use crate::session::{Folder, Options, Plan, SessionError};
use crate::settings::{Layers, SettingsError};
use crate::signals::{PlantKind, Timing};
use crate::workflows::Batch;

/// The number of runs per thread between two writes of the CSV file. Each write idles a thread for about half
/// a run.
const ROUND_PER_THREAD: usize = 128;
/// The number of runs, spread over a sweep, that must all be refused before the whole sweep is refused.
const PROBES: u64 = 200;

/// Why a sweep cannot start.
#[derive(Debug, thiserror::Error)]
pub enum SweepError {
    #[error(transparent)]
    Definition(#[from] DefinitionError),
    #[error("no run that was tried can start. The first: {0}")]
    AllRefused(SessionError),
    #[error(transparent)]
    Settings(#[from] SettingsError),
}

/// A sweep whose files have been read, and of which at least one run can start.
pub struct Sweep {
    identity: SweepIdentity,
    layers: Layers,
}

impl Sweep {
    pub fn plan(definition: SweepDefinition) -> Result<Self, SweepError> {
        definition.validate()?;
        let layers = Layers::read(&definition.sources())?;
        let total = definition.total_runs();
        // A large prime stride avoids aliasing with the grid.
        let probe = |count: u64| {
            let index = if total <= PROBES { count } else { count * 2_147_483_647 % total };
            let plan = plan_run(&layers, &definition, &definition.inputs(index))?;
            let header = plan.header();
            let checks = plan.judge()?.conclude(&header, &RunEnd::default(), Timing::default()).checks;
            Ok((plan, header, checks))
        };
        let (plan, header, checks) = probe(0)
            .or_else(|first| (1..total.min(PROBES)).find_map(|count| probe(count).ok()).ok_or(first))
            .map_err(SweepError::AllRefused)?;
        if plan.settings().hands_over() {
            plan.try_law(&Interrupts::default()).map_err(SweepError::AllRefused)?;
        }
        let identity = SweepIdentity {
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

    /// Runs a shard and writes its results. After an interruption, they cover the runs that had finished.
    pub fn run(
        &self,
        shard: Shard,
        dir: &Path,
        batch: &Batch,
        interrupts: &Interrupts,
        on_finished: &(dyn Fn() + Sync),
    ) -> Result<SweepResults, RecordingError> {
        let mut writer = RowWriter::create(dir, &self.identity)?;
        let mut left = shard.runs_of(self.identity.definition.total_runs());
        while !left.is_empty() && !interrupts.stop_requested() {
            let round: Vec<u64> = left.by_ref().take(ROUND_PER_THREAD * batch.threads()).collect();
            let rows = batch.map(&round, |&index| self.play(index, interrupts).inspect(|_| on_finished()));
            writer.append(rows.into_iter().flatten().map(Ok))?;
        }
        write_results(dir, &self.identity, shard)
    }

    /// Executes one run. Returns `None` if it was interrupted.
    fn play(&self, index: u64, interrupts: &Interrupts) -> Option<SweepRow> {
        if interrupts.stop_requested() {
            return None;
        }
        let definition = &self.identity.definition;
        let summary = plan_run(&self.layers, definition, &definition.inputs(index))
            .and_then(|plan| {
                session::run(&plan, &mut None, &Environment::new(interrupts), RunOptions::default())
            })
            .map(|run| run.summary);
        match summary {
            _ if interrupts.stop_requested() => None,
            Ok(summary) => Some(SweepRow::of(index, &summary)),
            Err(error) => Some(SweepRow::refused(index, &error)),
        }
    }
}

fn plan_run(layers: &Layers, definition: &SweepDefinition, inputs: &RunInputs) -> Result<Plan, SessionError> {
    let loaded = layers.with_overrides(&definition.assignments(inputs))?.merge(PlantKind::Twin)?;
    let allow_unstable = definition.allow_unstable;
    Plan::new(loaded, Options { seed: inputs.seed, allow_unstable, ..Options::default() })
}
