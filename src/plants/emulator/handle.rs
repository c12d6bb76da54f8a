//! Starts the emulator, and controls it from another thread.

use std::path::Path;
use std::sync::{Arc, Mutex};

use rtrb::{Producer, RingBuffer};
use triple_buffer::{Output, triple_buffer};

use super::error::{ActionError, EmulatorError};
use super::manual::ManualAction;
use super::ports::Ports;
use super::simulation::{self, PlantRequest, Simulation, TrueState};
use super::{description, modbus};
use crate::plants::hardware::{DevicePlan, Worker, locked};
use crate::settings::{Bench, Problem, Start};
use crate::signals::Injection;

const QUEUED_REQUESTS: usize = 256;

/// A running emulator. It serves until it is dropped. Only [`Self::perform`] blocks or allocates.
pub struct Emulator {
    bench: Bench,
    simulation: Arc<Mutex<Simulation>>,
    requests: Producer<PlantRequest>,
    snapshots: Output<TrueState>,
    // Fields drop in this order, so that the links to the ptys are removed before their folder.
    _worker: Worker,
    _ports: Ports,
}

impl Emulator {
    /// Starts the emulator. The floater is held at `start` until it is released.
    pub fn start(bench: &Bench, start: &Start, seed: u64) -> Result<Self, EmulatorError> {
        Self::start_in(None, bench, start, seed)
    }

    /// Like [`Self::start`], with the links to the ptys in `folder`, or else in a temporary folder.
    pub fn start_in(
        folder: Option<&Path>,
        bench: &Bench,
        start: &Start,
        seed: u64,
    ) -> Result<Self, EmulatorError> {
        let mut ports = Ports::new(folder)?;
        let bench = description::complete(bench, &mut ports)?;
        DevicePlan::new(&bench, None)?;
        let mut exact = bench.describing(&bench.as_built()?);
        // The twin adds any error in the level offset itself.
        exact.table.level_offset_deg = bench.table.level_offset_deg;
        let plan = DevicePlan::new(&exact, None)
            .map_err(|problem| Problem { key: format!("twin.{}", problem.key), ..problem })?;

        let ((requests, requested), (snapshot, snapshots)) =
            (RingBuffer::new(QUEUED_REQUESTS), triple_buffer(&TrueState::default()));
        let simulation = Arc::new(Mutex::new(Simulation::new(&bench, &plan, start, seed, &mut ports)?));
        let worker = Worker::start("emulator")?;
        for bus in plan.buses {
            modbus::serve(&worker.handle, bus, &mut ports, simulation.clone())?;
        }
        worker.handle.spawn(simulation::run(simulation.clone(), requested, snapshot));
        Ok(Self { bench, simulation, requests, snapshots, _worker: worker, _ports: ports })
    }

    /// The bench settings with which the drivers connect to this emulator.
    pub fn bench(&self) -> &Bench {
        &self.bench
    }

    pub fn release(&mut self) {
        let _ = self.requests.push(PlantRequest::Release);
    }

    pub fn inject(&mut self, injection: &Injection) {
        let _ = self.requests.push(PlantRequest::Inject(*injection));
    }

    /// Performs a manual action, and returns once it is done.
    pub fn perform(&self, action: ManualAction) -> Result<(), ActionError> {
        locked(&self.simulation).perform(action)
    }

    pub fn snapshot(&mut self) -> TrueState {
        *self.snapshots.read()
    }
}
