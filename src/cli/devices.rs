//! What the commands that reach the devices with no loop running share.

use std::path::Path;

use clap::ValueEnum;

use super::Failure;
use super::options::SettingsOptions;
use crate::plants::Clock;
use crate::plants::hardware::{Access, BenchState, Hardware, OpenError};
use crate::session::runtime::Guard;
use crate::settings::Loaded;
use crate::signals::{Device, Fault, PlantKind};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Drive {
    Roll,
    Pitch,
    Spool,
}

impl From<Drive> for Device {
    fn from(drive: Drive) -> Self {
        Self::DRIVES[drive as usize]
    }
}

pub fn open(loaded: &Loaded, access: Access) -> Result<Hardware, Failure> {
    let opened =
        Hardware::open_for(access, &loaded.settings.bench, loaded.bench_path.as_deref(), Clock::start());
    opened.map_err(|error| failure(loaded, error))
}

pub fn failure(loaded: &Loaded, error: OpenError) -> Failure {
    match error {
        OpenError::Settings(problem) => loaded.locate(problem).into(),
        OpenError::State(_) => Failure::bad_input(error),
        OpenError::Busy { .. } | OpenError::Unreachable { .. } => Failure::fault(error),
    }
}

/// The drives, once they have answered or had their chance. It fails under an emergency stop.
pub fn open_to_move(options: &SettingsOptions) -> Result<Hardware, Failure> {
    let loaded = options.load(None, PlantKind::Hardware)?;
    let hardware = open(&loaded, Access::Drives)?;
    let state = loaded.bench_path.as_deref().map(BenchState::load).transpose().map_err(Failure::bad_input)?;
    if state.is_some_and(|state| state.faults.contains(Fault::EmergencyStop)) {
        return Err(Failure::fault("an emergency stop is latched, so nothing moves; run `tiptilt reset`"));
    }
    hardware.await_drives();
    refuse_emergency_stop(&hardware).map(|()| hardware)
}

pub fn refuse_emergency_stop(hardware: &Hardware) -> Result<(), Failure> {
    match hardware.interlocks() {
        Some(inputs) if inputs.emergency_stop => {
            Err(Failure::fault("the emergency stop is active, so nothing moves; release it first"))
        }
        None if hardware.plan().equipment().inputs => {
            tracing::warn!("the interlock inputs do not answer, so an emergency stop would go unseen");
            Ok(())
        }
        _ => Ok(()),
    }
}

/// The file that the bench's state is kept beside.
pub fn bench_path(loaded: &Loaded) -> Result<&Path, Failure> {
    let missing =
        || Failure::bad_input("a bench's state is kept beside its file; name that with --bench FILE");
    loaded.bench_path.as_deref().ok_or_else(missing)
}

pub fn guard() -> Result<Guard, Failure> {
    Guard::install().map_err(|error| Failure::fault(format_args!("cannot watch for signals: {error}")))
}
