//! What a sweep is, and what each of its runs is.

use std::path::PathBuf;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::Parameter;
use super::spread::Draw;
use crate::settings::Sources;

pub const MAX_RUNS: u64 = 100_000_000;
const MAX_PARAMETERS: usize = 64;

/// Everything that the results depend on, besides the files that it names.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Definition {
    pub scenario: PathBuf,
    pub bench: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    pub set: Vec<String>,
    pub vary: Vec<Parameter>,
    /// At each point of the grid.
    pub runs: u64,
    pub seed: u64,
    pub allow_unstable: bool,
    pub min_pass_rate: f64,
    pub worst: usize,
}

/// What shards of one sweep have in common.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The scenario's.
    pub name: String,
    pub version: String,
    /// Of one run, the same in every shard. It stands for the contents of the files.
    pub settings_hash: String,
    pub checks: Vec<String>,
    pub definition: Definition,
}

pub struct Trial {
    /// Of the twin's noise.
    pub seed: u64,
    /// One for each parameter.
    pub draws: Vec<Draw>,
}

impl Definition {
    pub(super) fn validate(&self) -> Result<(), String> {
        if self.vary.len() > MAX_PARAMETERS {
            return Err(format!("{} settings are varied; vary at most {MAX_PARAMETERS}", self.vary.len()));
        }
        for (index, Parameter { key, .. }) in self.vary.iter().enumerate() {
            if self.vary[..index].iter().any(|earlier| earlier.key == *key) {
                return Err(format!("--vary {key} is given twice; give all its values in one"));
            }
        }
        if self.total_runs() > MAX_RUNS {
            return Err(format!("the sweep has over {MAX_RUNS} runs; lower --runs, or use a coarser grid"));
        }
        if [Some(&self.scenario), self.bench.as_ref()]
            .into_iter()
            .flatten()
            .any(|path| path.to_str().is_none())
        {
            return Err(
                "a file's name is not UTF-8, so no command could reproduce a run; rename it".to_owned()
            );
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
        self.vary.iter().map(|parameter| parameter.spread.grid_size()).fold(self.runs, u64::saturating_mul)
    }

    /// Runs go round the whole grid before any point is repeated, the last parameter fastest.
    pub(super) fn trial(&self, index: u64) -> Trial {
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        random.set_stream(index);
        let seed = random.next_u32().into();
        let (mut place, mut draws) = (index, Vec::new());
        for (number, Parameter { spread, .. }) in self.vary.iter().enumerate().rev() {
            // A stretch of the stream to itself, so that changing one parameter redraws no other.
            random.set_word_pos((number as u128 + 1) << 16);
            draws.push(spread.draw((place % spread.grid_size()) as usize, &mut random));
            place /= spread.grid_size();
        }
        draws.reverse();
        Trial { seed, draws }
    }

    /// Each as `--set` takes it.
    pub(super) fn assignments(&self, trial: &Trial) -> Vec<String> {
        self.vary
            .iter()
            .zip(&trial.draws)
            .map(|(parameter, draw)| format!("{}={}", parameter.key, draw.text))
            .collect()
    }
}
