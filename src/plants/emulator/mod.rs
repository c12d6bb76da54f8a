//! The twin in real time behind ptys, UDP and Modbus, so that the real drivers run with no hardware.

mod camera;
mod description;
mod drive;
mod hand;
mod load_cell;
mod modbus;
mod plant;
mod pty;
mod registers;
mod rig;
mod wires;

use std::path::Path;
use std::sync::{Arc, Mutex};

use rtrb::{Producer, RingBuffer};
use triple_buffer::{Output, triple_buffer};

pub use hand::Hand;
pub use plant::EmulatedBench;
pub use rig::Snapshot;

use super::hardware::{DevicePlan, OpenError, Worker, locked};
use crate::settings::{Bench, Problem, Start};
use crate::signals::{Device, Injection};
use rig::{Control, Rig};
use wires::Wires;

const QUEUED_CONTROLS: usize = 256;

#[derive(Debug, thiserror::Error)]
pub enum EmulatorError {
    #[error(transparent)]
    Settings(#[from] Problem),
    #[error("the emulator cannot make its ports: {0}")]
    Ports(#[from] std::io::Error),
}

impl From<EmulatorError> for OpenError {
    fn from(error: EmulatorError) -> Self {
        match error {
            EmulatorError::Settings(problem) => Self::Settings(problem),
            EmulatorError::Ports(_) => Self::Unreachable { device: Device::Roll, why: error.to_string() },
        }
    }
}

/// It serves until it is dropped. Only [`Self::lend`] blocks or allocates.
pub struct Emulator {
    bench: Bench,
    rig: Arc<Mutex<Rig>>,
    controls: Producer<Control>,
    snapshots: Output<Snapshot>,
    // In this order: the links to the ptys go before their folder.
    _worker: Worker,
    _wires: Wires,
}

impl Emulator {
    /// The floater is held in `start` until it is released.
    pub fn start(bench: &Bench, start: &Start, seed: u64) -> Result<Self, EmulatorError> {
        Self::start_in(None, bench, start, seed)
    }

    /// The links to its ptys go into `folder`, or else into a temporary one.
    pub fn start_in(
        folder: Option<&Path>,
        bench: &Bench,
        start: &Start,
        seed: u64,
    ) -> Result<Self, EmulatorError> {
        let mut wires = Wires::new(folder)?;
        let bench = description::complete(bench, &mut wires)?;
        DevicePlan::new(&bench, None)?;
        let mut exact = bench.describing(&bench.as_built()?);
        // The twin adds any error in the level offset itself.
        exact.table.level_offset_deg = bench.table.level_offset_deg;
        let plan = DevicePlan::new(&exact, None)
            .map_err(|problem| Problem { key: format!("twin.{}", problem.key), ..problem })?;

        let ((controls, controlled), (snapshot, snapshots)) =
            (RingBuffer::new(QUEUED_CONTROLS), triple_buffer(&Snapshot::default()));
        let rig = Arc::new(Mutex::new(Rig::new(&bench, &plan, start, seed, &mut wires)?));
        let worker = Worker::start("emulator")?;
        for bus in plan.buses {
            modbus::serve(&worker.handle, bus, &mut wires, rig.clone())?;
        }
        worker.handle.spawn(rig::run(rig.clone(), controlled, snapshot));
        Ok(Self { bench, rig, controls, snapshots, _worker: worker, _wires: wires })
    }

    /// The bench that reaches it.
    pub fn bench(&self) -> &Bench {
        &self.bench
    }

    pub fn release(&mut self) {
        let _ = self.controls.push(Control::Release);
    }

    pub fn inject(&mut self, injection: &Injection) {
        let _ = self.controls.push(Control::Inject(*injection));
    }

    /// Returns once it is done, or says why it cannot be.
    pub fn lend(&self, hand: Hand) -> Result<(), String> {
        locked(&self.rig).obey(hand)
    }

    pub fn snapshot(&mut self) -> Snapshot {
        *self.snapshots.read()
    }
}

/// Damages a message past reading. Its last byte stays, so that a line or frame still ends.
fn garbled(bytes: &[u8]) -> Vec<u8> {
    bytes[..bytes.len() / 2].iter().map(|byte| byte ^ 0xA5).chain(bytes.last().copied()).collect()
}

#[cfg(test)]
mod tests;
