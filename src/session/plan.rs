//! A scenario that has passed every check that needs no device.

use std::path::Path;

use super::station::expected_conditions;
use super::verdict::Judge;
use super::{Approved, Attendance, Conditions, DiskLatch, RunError, preflight};
use crate::plants::hardware::{BenchState, StateError};
use crate::recording::Header;
use crate::settings::{Loaded, Problem, Settings};
use crate::signals::{FaultSet, PlantKind};

#[derive(Debug, Clone, Copy)]
pub struct Options {
    pub plant: PlantKind,
    pub seed: u64,
    /// Pace the twin by the clock, as the other plants always are.
    pub real_time: bool,
    pub allow_unstable: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { plant: PlantKind::Twin, seed: 1, real_time: false, allow_unstable: false }
    }
}

impl Options {
    pub fn is_real_time(&self) -> bool {
        self.real_time || self.plant != PlantKind::Twin
    }
}

/// Settings that are fit for a plant. They need not have a scenario.
#[derive(Clone)]
pub struct Plan {
    /// On hardware, with the tether length that the spool was left at.
    pub loaded: Loaded,
    pub options: Options,
    pub conditions: Conditions,
    pub approved: Approved,
    pub attendance: Attendance,
}

impl Plan {
    pub fn new(mut loaded: Loaded, options: Options) -> Result<Self, RunError> {
        remembered(&loaded, options)?.apply(&mut loaded.settings.bench);
        let (conditions, approved) = expected_conditions(&loaded, options)
            .and_then(|conditions| Ok((conditions, preflight(&loaded.settings, &conditions)?)))
            .map_err(|problem| loaded.locate(problem))?;
        Ok(Self { loaded, options, conditions, approved, attendance: Attendance::default() })
    }

    pub fn settings(&self) -> &Settings {
        &self.loaded.settings
    }

    /// The faults that earlier runs on this hardware have left on disk, as of now.
    pub fn latched(&self) -> Result<FaultSet, RunError> {
        Ok(remembered(&self.loaded, self.options)?.faults)
    }

    /// For real hardware only.
    pub fn disk_latch(&self) -> Option<DiskLatch> {
        real_bench_path(&self.loaded, self.options).map(DiskLatch::new)
    }

    /// For a run that starts now.
    pub fn header(&self) -> Header {
        let name = self.settings().scenario.name.as_deref().unwrap_or("unnamed");
        let header = Header::new(
            self.options.plant,
            name,
            self.options.seed,
            self.conditions.equipment,
            self.settings().clone(),
            self.approved.signals.clone(),
        );
        Header { safety: Some(self.approved.gains.safety), ..header }
    }

    /// Refuses settings that make no whole scenario, and reads the checks' baselines.
    pub fn judge(&self) -> Result<Judge, RunError> {
        let judge = match self.settings().scenario.duration_s {
            Some(_) => Judge::new(self.settings(), &self.approved.signals),
            None => {
                Err(Problem::new("duration_s", "missing", "a scenario needs one, such as duration_s = 10"))
            }
        };
        Ok(judge.map_err(|problem| self.loaded.locate(problem))?)
    }
}

fn real_bench_path(loaded: &Loaded, options: Options) -> Option<&Path> {
    loaded.bench_path.as_deref().filter(|_| options.plant == PlantKind::Hardware)
}

fn remembered(loaded: &Loaded, options: Options) -> Result<BenchState, StateError> {
    real_bench_path(loaded, options).map_or_else(|| Ok(BenchState::default()), BenchState::load)
}
