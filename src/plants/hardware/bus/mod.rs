//! One Modbus bus. Each round sends every drive its newest command, then reads what is oldest.

mod drive;
mod state;
mod zero;

use std::sync::Arc;
use std::time::Duration;

use triple_buffer::Input;

pub use drive::{Drive, DriveSample};
pub use state::{Action, DriveState, TimedAction};
pub use zero::{Zero, is_near};

use super::context::DriverContext;
use super::modbus::{Link, LinkError};
use super::plan::{BusPlan, MAX_POLL_AGE_S};
use super::sensors::LoadOutlet;
use super::worker::Driver;
use crate::settings::{InputBit, ModbusTable};
use crate::signals::{Device, Interlocks, Stamped};

/// The cycle cannot wake the bus without a lock, so an idle bus looks for work this often.
const IDLE: Duration = Duration::from_millis(1);
const MIN_POLL_AGE_S: f64 = 0.025;
/// A device that has failed this often in a row is only tried now and then, to leave the bus to the rest.
const PROMPT_RETRIES: u32 = 3;
const BACK_OFF_S: f64 = 0.5;

pub struct Bus {
    context: Arc<DriverContext>,
    index: usize,
    drives: Vec<Drive>,
    inputs: Option<Input<Option<Stamped<Interlocks>>>>,
    loads: Option<LoadOutlet>,
    /// With when each was last done.
    polls: Vec<(Job, f64)>,
    next_load_s: f64,
    retries: [Retry; 6],
}

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Command(usize),
    Position(usize),
    Status(usize),
    Inputs,
    Load,
}

#[derive(Clone, Copy, Default)]
struct Retry {
    failures: u32,
    not_before_s: f64,
    /// Each failure costs the bus a timeout, so a device gets one a round.
    failed_this_round: bool,
}

impl Bus {
    pub fn new(
        context: Arc<DriverContext>,
        index: usize,
        drives: Vec<Drive>,
        inputs: Option<Input<Option<Stamped<Interlocks>>>>,
        loads: Option<LoadOutlet>,
    ) -> Self {
        let jobs = (0..drives.len()).flat_map(|drive| [Job::Position(drive), Job::Status(drive)]);
        let polls = inputs.iter().map(|_| Job::Inputs).chain(jobs).map(|job| (job, f64::MIN)).collect();
        Self { context, index, drives, inputs, loads, polls, next_load_s: 0.0, retries: Default::default() }
    }

    fn plan(&self) -> &BusPlan {
        &self.context.plan.buses[self.index]
    }

    /// Says whether there was anything to do. An error means that the bus is down.
    async fn round(&mut self, link: &mut Link) -> Result<bool, String> {
        self.retries.iter_mut().for_each(|retry| retry.failed_this_round = false);
        let mut busy = false;
        for drive in 0..self.drives.len() {
            if self.drives[drive].has_work() {
                busy |= self.attempt(link, Job::Command(drive)).await?;
            }
        }
        let now_s = self.context.clock.now_s();
        if let Some(period_s) = self.plan().transmitter.as_ref().map(|cell| cell.period_s)
            && now_s >= self.next_load_s
        {
            self.next_load_s = now_s.max(self.next_load_s + period_s);
            busy |= self.attempt(link, Job::Load).await?;
        }
        self.polls.sort_by(|one, other| one.1.total_cmp(&other.1));
        let mut due_after_s = MIN_POLL_AGE_S;
        for index in 0..self.polls.len() {
            let ((job, last_s), now_s) = (self.polls[index], self.context.clock.now_s());
            if now_s - last_s >= due_after_s && self.attempt(link, job).await? {
                self.polls[index].1 = now_s;
                (busy, due_after_s) = (true, MAX_POLL_AGE_S);
            }
        }
        Ok(busy)
    }

    /// Says whether the job was tried.
    async fn attempt(&mut self, link: &mut Link, job: Job) -> Result<bool, String> {
        let device = match job {
            Job::Command(drive) | Job::Position(drive) | Job::Status(drive) => self.drives[drive].device(),
            Job::Inputs => Device::Inputs,
            Job::Load => Device::LoadCell,
        };
        let Retry { failures, not_before_s, failed_this_round } = self.retries[device as usize];
        if failed_this_round || self.context.clock.now_s() < not_before_s {
            return Ok(false);
        }
        let result = match job {
            Job::Command(drive) => self.drives[drive].command(link).await,
            Job::Position(drive) => self.drives[drive].read_position(link).await,
            Job::Status(drive) => self.drives[drive].read_status(link).await,
            Job::Inputs => self.read_inputs(link).await,
            Job::Load => self.read_load(link).await,
        };
        self.context.table_changed.notify_all();
        self.retries[device as usize] = match result {
            Ok(()) => Retry::default(),
            Err(LinkError::Down(trouble)) => return Err(trouble),
            Err(error) => {
                self.context.reject(device, error.to_string());
                self.drives.iter_mut().filter(|drive| drive.device() == device).for_each(Drive::lose_touch);
                let pause_s = if failures < PROMPT_RETRIES { 0.0 } else { BACK_OFF_S };
                let not_before_s = self.context.clock.now_s() + pause_s;
                Retry { failures: failures.saturating_add(1), not_before_s, failed_this_round: true }
            }
        };
        Ok(true)
    }

    async fn read_inputs(&mut self, link: &mut Link) -> Result<(), LinkError> {
        let (Some(plan), Some(outlet)) = (&self.context.plan.buses[self.index].inputs, &mut self.inputs)
        else {
            return Ok(());
        };
        let emergency_stop = is_tripped(link, plan.unit, plan.emergency_stop).await?;
        let value = Interlocks { emergency_stop, air_low: is_tripped(link, plan.unit, plan.air_low).await? };
        let at_s = self.context.clock.now_s();
        outlet.write(Some(Stamped { at_s, value }));
        let mut table = self.context.table();
        table.interlocks = Some(value);
        table.health(Device::Inputs).heard(at_s);
        Ok(())
    }

    async fn read_load(&mut self, link: &mut Link) -> Result<(), LinkError> {
        if let (Some(cell), Some(outlet)) =
            (&self.context.plan.buses[self.index].transmitter, &mut self.loads)
        {
            let (address, count) = (cell.layout.address(), cell.layout.count());
            let words = link.read(cell.unit, ModbusTable::HoldingRegister, address, count).await?;
            outlet.deliver(&[cell.layout.decode(&words, cell.reading_unit)]);
        }
        Ok(())
    }
}

async fn is_tripped(link: &mut Link, unit: u8, contact: Option<InputBit>) -> Result<bool, LinkError> {
    let Some(InputBit { table, address, bit, normally_closed }) = contact else { return Ok(false) };
    let mask = if table.holds_bits() { 1 } else { 1 << bit };
    let is_closed = link.read(unit, table, address, 1).await?.iter().any(|word| word & mask != 0);
    Ok(is_closed != normally_closed)
}

impl Driver for Bus {
    async fn run(&mut self) -> String {
        let mut link = match Link::open(self.plan()).await {
            Ok(link) => link,
            Err(trouble) => return trouble,
        };
        self.plan().units().for_each(|(device, _)| self.context.set_connection(device, None));
        loop {
            match self.round(&mut link).await {
                Ok(true) => self.context.table().overhead_s[self.index] = link.overhead_s(),
                Ok(false) => tokio::time::sleep(IDLE).await,
                Err(trouble) => return trouble,
            }
        }
    }

    fn ended(&mut self, trouble: String) {
        self.drives.iter_mut().for_each(Drive::lose_touch);
        self.plan().units().for_each(|(device, _)| self.context.set_connection(device, Some(&trouble)));
    }
}
