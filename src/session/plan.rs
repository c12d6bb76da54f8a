//! A scenario that has passed every check that needs no device.

use super::verdict::Judge;
use super::{Approved, Conditions, Options, SessionError, expected_conditions, preflight};
use crate::plants::hardware::StateFile;
use crate::recording::Header;
use crate::settings::{Loaded, Problem, Settings};
use crate::signals::{FaultSet, PlantKind};

/// Settings that are fit for a plant. They need not have a scenario.
#[derive(Clone)]
pub struct Plan {
    /// On hardware, with the tether length that the spool was left at.
    pub loaded: Loaded,
    pub options: Options,
    pub conditions: Conditions,
    pub approved: Approved,
    /// On hardware, where its state is kept.
    pub state_file: StateFile,
}

impl Plan {
    pub fn new(mut loaded: Loaded, options: Options) -> Result<Self, SessionError> {
        let state_file = match options.plant {
            PlantKind::Hardware => StateFile::of(&loaded.settings.bench, loaded.bench_path.as_deref()),
            PlantKind::Twin | PlantKind::Emulator => StateFile::default(),
        };
        state_file.load()?.apply(&mut loaded.settings.bench);
        let (conditions, approved) = expected_conditions(&loaded, options)
            .and_then(|conditions| Ok((conditions, preflight(&loaded.settings, &conditions)?)))
            .map_err(|problem| loaded.locate(problem))?;
        Ok(Self { loaded, options, conditions, approved, state_file })
    }

    pub fn settings(&self) -> &Settings {
        &self.loaded.settings
    }

    /// The faults that earlier runs on this hardware have left on disk, as of now.
    pub fn latched(&self) -> Result<FaultSet, SessionError> {
        Ok(self.state_file.load()?.faults)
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
    pub fn judge(&self) -> Result<Judge, SessionError> {
        let judge = match self.settings().scenario.duration_s {
            Some(_) => Judge::new(self.settings(), &self.approved.signals),
            None => {
                Err(Problem::new("duration_s", "missing", "a scenario needs one, such as duration_s = 10"))
            }
        };
        Ok(judge.map_err(|problem| self.loaded.locate(problem))?)
    }
}
