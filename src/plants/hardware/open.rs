//! Starts a driver for each device.

use std::path::Path;
use std::sync::Arc;

use triple_buffer::triple_buffer;

use super::bus::{Bus, Demand, Drive, DriveState, Zero};
use super::desk::Shared;
use super::lock::BenchLock;
use super::memory::Memory;
use super::plant::{DrivePort, Hardware};
use super::sensors::{Camera, LoadCell, LoadOutlet};
use super::{BenchState, DevicePlan, StateError, Worker};
use crate::plants::Clock;
use crate::settings::{Bench, Problem};
use crate::signals::Device;

const QUEUED_LOADS: usize = 1024;
const OPEN_TIMEOUT_S: f64 = 5.0;

#[derive(Debug, Clone, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    Settings(#[from] Problem),
    /// The state file cannot be read.
    #[error(transparent)]
    State(#[from] StateError),
    #[error(
        "the bench is busy: another tiptilt process has {device} ({place}); stop it, or if it is the daemon, go through it with --wait and its token"
    )]
    Busy { device: Device, place: String },
    #[error("{device} cannot be reached: {why}")]
    Unreachable { device: Device, why: String },
}

/// What a bench is opened for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    /// Closing the loop. It needs legs, a calibrated load cell, and every port.
    Control,
    /// Moving drives by hand. Sensors are left alone, and a bus that is down is no error yet.
    Drives,
    /// Diagnosis and calibration. Raw counts pass, a missing port is no error, and nothing is saved.
    Observe,
}

impl Hardware {
    /// Moves and enables nothing. A device that opens but stays silent shows as missing readings.
    pub fn open(bench: &Bench, bench_path: Option<&Path>, clock: Clock) -> Result<Self, OpenError> {
        Self::open_for(Access::Control, bench, bench_path, clock)
    }

    pub fn open_for(
        access: Access,
        bench: &Bench,
        bench_path: Option<&Path>,
        clock: Clock,
    ) -> Result<Self, OpenError> {
        let mut bench = bench.clone();
        if access == Access::Drives {
            (bench.camera.protocol, bench.load_cell.protocol) = (None, None);
        }
        let plan = DevicePlan::new(&bench, bench_path)?;
        let lock = BenchLock::claim(&plan)?;
        let state = bench_path.map(BenchState::load).transpose()?.unwrap_or_default();
        refuse_unfit(access, &plan, &bench, &state)?;

        let drives = Device::DRIVES
            .map(|device| DriveState { zero: zero(device, &plan, &bench, &state), ..DriveState::default() });
        let shared = Arc::new(Shared::new(plan, clock, drives));
        let first_device = shared.devices().next().unwrap_or(Device::Roll);
        let worker = Worker::start("devices").map_err(|error| OpenError::Unreachable {
            device: first_device,
            why: format!("cannot start its driver: {error}"),
        })?;
        let memory = bench_path.filter(|_| access != Access::Observe).map(|path| {
            let tare = bench.load_cell.tare.unwrap_or(0.0);
            let memory = Arc::new(Memory::new(shared.clone(), path.to_owned(), tare, state));
            worker.handle.spawn(memory.clone().keep());
            memory
        });
        let hardware = start_drivers(access, &bench, shared, memory, worker, lock);

        let shared = &hardware.shared;
        shared.wait(OPEN_TIMEOUT_S, |desk| {
            shared.devices().all(|device| desk.health(device).connected.is_some())
        });
        let closed = shared.devices().find(|&device| shared.desk().health(device).connected != Some(true));
        match closed.filter(|_| access == Access::Control) {
            Some(device) => {
                Err(OpenError::Unreachable { device, why: shared.diagnose(device).unwrap_or_default() })
            }
            None => Ok(hardware),
        }
    }
}

fn refuse_unfit(access: Access, plan: &DevicePlan, bench: &Bench, state: &BenchState) -> Result<(), Problem> {
    let calibrate = "run `tiptilt calibrate load-cell`";
    match plan.load_cell.as_ref().filter(|_| access == Access::Control) {
        _ if access != Access::Observe && plan.legs.is_none() => Err(Problem::new(
            "drives",
            "the bench has none",
            "pass --bench with a file that has a [drives] section; `tiptilt emulate` writes one to try",
        )),
        Some(cell) if !cell.calibration.gives_newtons_for(cell.unit) => {
            Err(Problem::new("load_cell.scale", "it is not set, and the cell reads in raw counts", calibrate))
        }
        Some(_) if state.needs_tare(bench) => Err(Problem::new(
            "load_cell.tare",
            "the cell restarted during a run, and needs a new tare",
            calibrate,
        )),
        _ => Ok(()),
    }
}

fn zero(device: Device, plan: &DevicePlan, bench: &Bench, state: &BenchState) -> Zero {
    let Some(counts_per_m) = plan.drive(device).map(|drive| drive.counts_per_m) else {
        return Zero::default();
    };
    let is_absolute = bench.drives.as_ref().is_some_and(|drives| drives.zero_is_level == Some(true));
    match device {
        Device::Roll => Zero::of_leg(counts_per_m, is_absolute, state.roll),
        Device::Pitch => Zero::of_leg(counts_per_m, is_absolute, state.pitch),
        _ => Zero::of_spool(counts_per_m, bench.tether.length_m, state.tether_of(bench)),
    }
}

fn start_drivers(
    access: Access,
    bench: &Bench,
    shared: Arc<Shared>,
    memory: Option<Arc<Memory>>,
    worker: Worker,
    lock: BenchLock,
) -> Hardware {
    let plan = &shared.plan;
    let (pose_input, poses) = triple_buffer(&None);
    if let Some(camera) = &plan.camera {
        worker.supervise(Camera::new(camera.clone(), shared.clone(), pose_input));
    }

    let (samples, loads) = rtrb::RingBuffer::new(QUEUED_LOADS);
    let mut outlet = plan.load_cell.as_ref().map(|cell| LoadOutlet {
        shared: shared.clone(),
        calibration: cell.calibration,
        allows_raw: access == Access::Observe,
        period_s: 1.0 / bench.load_cell.model.rate_hz,
        samples,
    });
    if let Some(stream) = plan.load_cell.as_ref().and_then(|cell| cell.stream.clone())
        && let Some(outlet) = outlet.take()
    {
        worker.supervise(LoadCell::new(stream, outlet));
    }

    let (interlock_input, interlocks) = triple_buffer(&None);
    let mut interlock_input = Some(interlock_input);
    let mut ports = [None, None, None];
    for (index, bus) in plan.buses.iter().enumerate() {
        let drives = bus.drives.iter().map(|drive| {
            let ((demands, demanded), (sampled, samples)) =
                (triple_buffer(&Demand::default()), triple_buffer(&None));
            ports[drive.index()] = Some(DrivePort { demands, samples, last: None });
            Drive::new(drive.clone(), shared.clone(), demanded, sampled)
        });
        let inputs = interlock_input.take_if(|_| bus.inputs.is_some());
        let transmitter = outlet.take_if(|_| bus.transmitter.is_some());
        worker.supervise(Bus::new(shared.clone(), index, drives.collect(), inputs, transmitter));
    }
    Hardware {
        spool: bench.spool.clone(),
        shared,
        memory,
        poses,
        loads,
        interlocks,
        ports,
        actions: Default::default(),
        is_settled: true,
        _worker: worker,
        _lock: lock,
    }
}
