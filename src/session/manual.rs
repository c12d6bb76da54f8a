//! Opens the drives for a jog, which must work before homing and so cannot go through the cycle.

use super::SessionError;
use crate::plants::Clock;
use crate::plants::hardware::{Access, Hardware, StateFile, no_drives};
use crate::settings::Loaded;
use crate::signals::Fault;

/// Opens the drives, and waits until they have answered or timed out. It fails under an emergency stop.
pub fn open_to_jog(loaded: &Loaded) -> Result<Hardware, SessionError> {
    let (bench, bench_path) = (&loaded.settings.bench, loaded.bench_path.as_deref());
    bench.drives.as_ref().ok_or_else(|| loaded.locate(no_drives()))?;
    let hardware = Hardware::open_for(Access::Drives, bench, bench_path, Clock::start())
        .map_err(|error| SessionError::of_opening(error, loaded))?;
    if StateFile::of(bench, bench_path).load()?.faults.contains(Fault::EmergencyStop) {
        return Err(SessionError::EmergencyStopLatched);
    }
    hardware.await_drives();
    match hardware.interlocks() {
        Some(inputs) if inputs.emergency_stop => return Err(SessionError::EmergencyStopActive),
        None if hardware.plan().equipment().inputs => {
            tracing::warn!("the interlock inputs do not answer, so an emergency stop would go unseen");
        }
        _ => {}
    }
    Ok(hardware)
}
