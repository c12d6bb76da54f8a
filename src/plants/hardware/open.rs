//! Starts a driver for each device.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex};

use triple_buffer::triple_buffer;

use super::bus::{Bus, Drive, DriveState, TimedAction, Zero};
use super::context::DriverContext;
use super::drivers::DriverHandle;
use super::lock::BenchLock;
use super::plant::{DrivePort, Hardware};
use super::sensors::{Camera, LoadCell, LoadOutlet};
use super::state_saver::StateSaver;
use super::{BenchState, DevicePlan, StateError, StateFile, ThrusterLink, Worker};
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
    /// Moving drives manually. Sensors are not opened, and a bus that is down is not an error at opening.
    Drives,
    /// Like `Drives`, but a state file that cannot be read is ignored.
    Rescue,
    /// Diagnosis and calibration. Raw counts are allowed, a missing port is not an error, and nothing is
    /// saved.
    Observe,
}

impl Hardware {
    /// Opens the bench for control, without moving or enabling anything. A device that opens but stays silent
    /// shows up as missing readings.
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
        if matches!(access, Access::Drives | Access::Rescue) {
            (bench.camera.protocol, bench.load_cell.protocol) = (None, None);
        }
        let plan = DevicePlan::new(&bench, bench_path)?;
        let lock = BenchLock::claim(&plan).map_err(|(device, error)| {
            let place = plan.place_of(device).unwrap_or_default();
            match error.kind() {
                ErrorKind::AddrInUse => OpenError::Busy { device, place },
                _ => OpenError::Unreachable { device, why: format!("{place}: cannot lock it: {error}") },
            }
        })?;
        let file = StateFile::find(&plan, &bench, bench_path);
        let file = if access == Access::Rescue { file.without_damaged() } else { file };
        let state = file.load()?;
        refuse_unfit(access, &plan, &bench, &state)?;
        let thrusters = if access == Access::Control { ThrusterLink::open(&bench)? } else { None };

        let context = create_context(plan, &bench, &state, clock);
        let first_device = context.devices().next().unwrap_or(Device::Roll);
        let worker = Worker::start("devices").map_err(|error| OpenError::Unreachable {
            device: first_device,
            why: format!("cannot start its driver: {error}"),
        })?;
        let saver = (access != Access::Observe).then(|| {
            let tare = bench.load_cell.tare.unwrap_or(0.0);
            let saver = Arc::new(StateSaver::new(context.clone(), file, tare, state));
            worker.handle.spawn(saver.clone().keep());
            saver
        });
        let (mut hardware, drivers) = assemble(access, &bench, context, saver);
        drivers.camera.into_iter().for_each(|camera| worker.supervise(camera));
        drivers.load_cell.into_iter().for_each(|cell| worker.supervise(cell));
        drivers.buses.into_iter().for_each(|bus| worker.supervise(bus));
        hardware.thrusters = thrusters;
        hardware.running = Some((worker, lock));

        let context = &hardware.context;
        context.wait(OPEN_TIMEOUT_S, |table| {
            context.devices().all(|device| table.health(device).connected.is_some())
        });
        let closed = context.devices().find(|&device| context.table().health(device).connected != Some(true));
        match closed.filter(|_| access == Access::Control) {
            Some(device) => {
                Err(OpenError::Unreachable { device, why: context.diagnose(device).unwrap_or_default() })
            }
            None => Ok(hardware),
        }
    }
}

/// The error for a bench that has no drives.
pub fn no_drives() -> Problem {
    let remedy = "pass --bench with a file that has a [drives] section; `tiptilt emulate` writes one to try";
    Problem::new("drives", "the bench has none", remedy)
}

fn refuse_unfit(access: Access, plan: &DevicePlan, bench: &Bench, state: &BenchState) -> Result<(), Problem> {
    let calibrate = "run `tiptilt calibrate load-cell`";
    match plan.load_cell.as_ref().filter(|_| access == Access::Control) {
        _ if access == Access::Control && plan.legs.is_none() => Err(no_drives()),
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

pub(super) fn create_context(
    plan: DevicePlan,
    bench: &Bench,
    state: &BenchState,
    clock: Clock,
) -> Arc<DriverContext> {
    let drives = Device::DRIVES
        .map(|device| DriveState { zero: zero(device, &plan, bench, state), ..DriveState::default() });
    Arc::new(DriverContext::new(plan, bench, clock, drives))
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

/// A plant's drivers, before they are started.
pub(super) struct DeviceDrivers {
    camera: Option<Camera>,
    load_cell: Option<LoadCell>,
    pub buses: Vec<Bus>,
}

pub(super) fn assemble(
    access: Access,
    bench: &Bench,
    context: Arc<DriverContext>,
    saver: Option<Arc<StateSaver>>,
) -> (Hardware, DeviceDrivers) {
    let plan = &context.plan;
    let (pose_input, poses) = triple_buffer(&None);
    let further = plan.camera.iter().flat_map(|camera| &camera.bodies);
    let (body_inputs, bodies): (Vec<_>, Vec<_>) = further.map(|_| triple_buffer(&None)).unzip();
    let camera =
        plan.camera.clone().map(|camera| Camera::new(camera, context.clone(), pose_input, body_inputs));

    let (samples, loads) = rtrb::RingBuffer::new(QUEUED_LOADS);
    let mut outlet = plan.load_cell.as_ref().map(|cell| LoadOutlet {
        context: context.clone(),
        calibration: cell.calibration,
        allows_raw: access == Access::Observe,
        period_s: 1.0 / bench.load_cell.model.rate_hz,
        samples,
    });
    let stream = plan.load_cell.as_ref().and_then(|cell| cell.stream.clone());
    let load_cell = stream.and_then(|stream| Some(LoadCell::new(stream, outlet.take()?)));

    let (interlock_input, interlocks) = triple_buffer(&None);
    let mut interlock_input = Some(interlock_input);
    let (mut ports, mut buses) = ([None, None, None], Vec::new());
    for (index, bus) in plan.buses.iter().enumerate() {
        let drives = bus.drives.iter().map(|drive| {
            let ((demands, demanded), (sampled, samples)) =
                (triple_buffer(&TimedAction::default()), triple_buffer(&None));
            ports[drive.index()] = Some(DrivePort { demands, samples, last: None });
            Drive::new(drive.clone(), context.clone(), demanded, sampled)
        });
        let inputs = interlock_input.take_if(|_| bus.inputs.is_some());
        let transmitter = outlet.take_if(|_| bus.transmitter.is_some());
        buses.push(Bus::new(context.clone(), index, drives.collect(), inputs, transmitter));
    }
    let (asked, shown) = triple_buffer(&[TimedAction::default(); 3]);
    let hardware = Hardware {
        spool: bench.spool.clone(),
        thrusters: None,
        handle: Arc::new(DriverHandle { context: context.clone(), saver, asked: Mutex::new(shown) }),
        context,
        poses,
        bodies,
        loads,
        interlocks,
        ports,
        demands: Default::default(),
        asked,
        running: None,
    };
    (hardware, DeviceDrivers { camera, load_cell, buses })
}

#[cfg(test)]
mod tests {
    use serialport::{SerialPort, TTYPort};

    use super::*;
    use crate::settings::LoadCellProtocol;

    /// The wrong order would show for only a moment, so this looks without pause, and many times over.
    #[test]
    fn a_serial_load_cell_is_never_seen_connected_before_it_is_seen_starting() {
        for _ in 0..200 {
            let (_board, port) = TTYPort::pair().unwrap();
            let mut bench = Bench::reference();
            (bench.load_cell.protocol, bench.load_cell.link.serial.port) =
                (Some(LoadCellProtocol::Hx711Olkal), port.name());
            let plan = DevicePlan::new(&bench, None).unwrap();
            let context = create_context(plan, &bench, &BenchState::default(), Clock::start());
            let (hardware, drivers) = assemble(Access::Observe, &bench, context, None);
            let worker = Worker::start("test").unwrap();
            worker.supervise(drivers.load_cell.unwrap());
            let mut looks = std::iter::repeat_with(|| hardware.health(Device::LoadCell));
            let first = looks.find(|health| health.connected.is_some()).unwrap();
            assert_eq!((first.trouble.as_deref(), first.is_starting(0.0)), (None, true));
        }
    }
}
