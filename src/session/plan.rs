//! A scenario that has passed every check that needs no device.

use super::runtime::{Interrupts, LawPort, StopCount};
use super::verdict::Judge;
use super::{Approved, Conditions, LawLink, LawRun, Options, SessionError, expected_conditions, preflight};
use crate::plants::hardware::StateFile;
use crate::recording::Header;
use crate::settings::{Loaded, Problem, SensorFidelity, Settings};
use crate::signals::{FaultSet, PlantKind};

/// Settings that have passed preflight for a plant. They need not include a scenario.
#[derive(Clone)]
pub struct Plan {
    /// The settings. On hardware, they have the tether length at which the spool was left.
    pub loaded: Loaded,
    pub options: Options,
    pub conditions: Conditions,
    pub approved: Approved,
    /// The file that keeps the bench's state, on hardware.
    pub state_file: StateFile,
}

impl Plan {
    pub fn new(mut loaded: Loaded, options: Options) -> Result<Self, SessionError> {
        let state_file = match options.plant {
            PlantKind::Hardware => StateFile::of(&loaded.settings.bench, loaded.bench_path.as_deref()),
            PlantKind::Twin | PlantKind::Emulator => StateFile::default(),
        };
        state_file.load()?.apply(&mut loaded.settings.bench);
        let bench = &mut loaded.settings.bench;
        // Ideal sensors have no delay, and predicting across a delay that is not there is as wrong as
        // ignoring one that is.
        if options.plant == PlantKind::Twin && bench.twin.sensors == SensorFidelity::Ideal {
            (bench.camera.model.delay_s, bench.load_cell.model.delay_s) = (0.0, 0.0);
        }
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

    /// The recording's header for a run that starts now.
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

    /// Starts the external law for a run, and adds what it logs to the plan's signals.
    pub(super) fn start_law(
        &mut self,
        interrupts: &Interrupts,
        stops_seen: StopCount,
    ) -> Result<(LawLink, LawPort), SessionError> {
        let run = LawRun {
            settings: &self.loaded.settings,
            seed: self.options.seed,
            has_spool: self.conditions.equipment.spool,
            is_real_time: self.options.is_real_time(),
            interrupts,
            stops_seen,
        };
        LawLink::start(&self.loaded, &run, &mut self.approved.signals)
            .map_err(|error| if error.is_interrupt() { SessionError::Stopped } else { error.into() })
    }

    /// Starts the external law and ends it after the hello, so that a broken one shows before any run.
    pub fn try_law(&self, interrupts: &Interrupts) -> Result<(), SessionError> {
        self.clone().start_law(interrupts, interrupts.stops()).map(drop)
    }

    /// Builds the run's judge, which reads the checks' baselines. It fails if the settings have no
    /// `duration_s`.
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
