//! The definition of a sweep, and the inputs of each of its runs.

use std::path::PathBuf;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::parameter::VariedSetting;
use super::values::Draw;
use crate::settings::Sources;

pub const MAX_RUNS: u64 = 100_000_000;
const MAX_PARAMETERS: usize = 64;

/// Everything that a sweep's results depend on, apart from the contents of the files that it names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepDefinition {
    pub scenario: PathBuf,
    pub bench: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    pub set: Vec<String>,
    pub vary: Vec<VariedSetting>,
    /// The number of runs at each point of the grid.
    pub runs: u64,
    pub seed: u64,
    pub allow_unstable: bool,
    pub min_pass_rate: f64,
    pub worst: usize,
}

/// What shards of one sweep have in common.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SweepIdentity {
    /// The scenario's name.
    pub name: String,
    pub version: String,
    /// The hash of one run's settings, which is the same in every shard. It identifies the contents of the
    /// files.
    pub settings_hash: String,
    pub checks: Vec<String>,
    pub definition: SweepDefinition,
}

/// The inputs that differ between the runs of a sweep.
pub struct RunInputs {
    /// The seed of the twin's noise.
    pub seed: u64,
    /// The value of each varied setting.
    pub draws: Vec<Draw>,
}

#[derive(Debug, thiserror::Error)]
pub enum DefinitionError {
    #[error("{0} settings are varied; vary at most {MAX_PARAMETERS}")]
    TooManySettings(usize),
    #[error("--vary {0} is given twice; give all its values in one")]
    RepeatedKey(String),
    #[error("the sweep has over {MAX_RUNS} runs; lower --runs, or use a coarser grid")]
    TooManyRuns,
    #[error("a file's name is not UTF-8, so no command could reproduce a run; rename it")]
    PathNotUtf8,
}

impl SweepDefinition {
    pub(super) fn validate(&self) -> Result<(), DefinitionError> {
        if self.vary.len() > MAX_PARAMETERS {
            return Err(DefinitionError::TooManySettings(self.vary.len()));
        }
        for (index, VariedSetting { key, .. }) in self.vary.iter().enumerate() {
            if self.vary[..index].iter().any(|earlier| earlier.key == *key) {
                return Err(DefinitionError::RepeatedKey(key.clone()));
            }
        }
        if self.total_runs() > MAX_RUNS {
            return Err(DefinitionError::TooManyRuns);
        }
        if self.bench.iter().chain([&self.scenario]).any(|path| path.to_str().is_none()) {
            return Err(DefinitionError::PathNotUtf8);
        }
        Ok(())
    }

    pub(super) fn sources(&self) -> Sources {
        Sources {
            bench: self.bench.clone(),
            scenario: Some(self.scenario.clone()),
            variables: self.variables.clone(),
            overrides: self.set.clone(),
        }
    }

    pub fn total_runs(&self) -> u64 {
        self.vary.iter().map(|parameter| parameter.source.grid_size()).fold(self.runs, u64::saturating_mul)
    }

    /// The inputs of one run. Runs cover the whole grid, with the last setting varying fastest, before any
    /// point repeats.
    pub(super) fn inputs(&self, index: u64) -> RunInputs {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(index);
        let seed = random.next_u32().into();
        let (mut place, mut draws) = (index, Vec::new());
        for (number, VariedSetting { source, .. }) in self.vary.iter().enumerate().rev() {
            // Each parameter has its own part of the random stream, so that changing one does not redraw the
            // others.
            random.set_word_pos((number as u128 + 1) << 16);
            draws.push(source.draw((place % source.grid_size()) as usize, &mut random));
            place /= source.grid_size();
        }
        draws.reverse();
        RunInputs { seed, draws }
    }

    /// A run's varied settings, each as `--set` takes it.
    pub(super) fn assignments(&self, inputs: &RunInputs) -> Vec<String> {
        self.vary
            .iter()
            .zip(&inputs.draws)
            .map(|(parameter, draw)| format!("{}={}", parameter.key, draw.text))
            .collect()
    }
}
