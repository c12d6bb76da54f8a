//! One Modbus bus. Each round sends every drive its newest command, then refreshes the oldest readings.

mod drive;
mod progress;
mod state;
mod turns;
mod zero;

use std::sync::Arc;

use triple_buffer::Input;

pub use drive::{Drive, DriveSample};
pub use state::{Action, DriveState, TimedAction};
pub use zero::{Zero, is_near};

use self::turns::Turns;
use super::context::DriverContext;
use super::modbus::{Connection, Link, LinkError, Transport};
use super::plan::{BusPlan, Endpoint, MAX_POLL_AGE_S};
use super::port_error::PortError;
use super::sensors::LoadOutlet;
use super::worker::Driver;
use crate::settings::{InputBit, ModbusTable};
use crate::signals::{Device, Interlocks, Stamped};

/// How often an idle bus polls for work. The cycle cannot wake it without taking a lock.
const IDLE_S: f64 = 0.001;
const MIN_POLL_AGE_S: f64 = 0.025;
/// How long a blocking read is withheld during a stop. That lets a gateway time out on the read, and each
/// drive's stop be sent again afterwards.
const BLOCKING_READ_PAUSE_S: f64 = 3.0;

pub struct Bus {
    context: Arc<DriverContext>,
    index: usize,
    drives: Vec<Drive>,
    inputs: Option<Input<Option<Stamped<Interlocks>>>>,
    loads: Option<LoadOutlet>,
    /// The periodic reads, each with the time at which it was last made.
    polls: Vec<(Job, f64)>,
    next_load_s: f64,
    turns: Turns,
    /// The devices that left a request unanswered in this round. Each miss costs a timeout, so they get no
    /// further request in it.
    missed: Vec<Device>,
    /// The reads that go unanswered although the gateway is free. During a stop they wait until
    /// `next_blocking_read_s`.
    blocking_reads: Vec<Job>,
    next_blocking_read_s: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Job {
    Command(usize),
    Position(usize),
    Status(usize),
    Inputs,
    Load,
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
        let plan = &context.plan.buses[index];
        let may_be_gateway = matches!(plan.endpoint, Endpoint::Tcp(_)) && !plan.is_rtu();
        let turns = Turns::new(plan.units().map(|(device, _)| device), may_be_gateway);
        Self {
            context,
            index,
            drives,
            inputs,
            loads,
            polls,
            next_load_s: 0.0,
            turns,
            missed: Vec::new(),
            blocking_reads: Vec::new(),
            next_blocking_read_s: 0.0,
        }
    }

    fn plan(&self) -> &BusPlan {
        &self.context.plan.buses[self.index]
    }

    /// Runs one round, or waits briefly if there is nothing to do. An error means that the bus is down.
    pub async fn work(&mut self, link: &mut Link<impl Transport>) -> Result<(), PortError> {
        self.missed.clear();
        if self.command(link).await? | self.poll(link).await? {
            self.context.table().overhead_s[self.index] = link.overhead_s();
        } else {
            link.transport.pause(IDLE_S).await;
        }
        Ok(())
    }

    /// Sends the pending commands, and returns whether anything was sent.
    async fn command(&mut self, link: &mut Link<impl Transport>) -> Result<bool, PortError> {
        let mut waiting: Vec<_> =
            (0..self.drives.len()).filter(|&drive| self.drives[drive].has_work()).collect();
        waiting.sort_by_key(|&drive| self.turns.rank(self.drives[drive].device()));
        // An emergency stop may have been pressed while the bus was down.
        let (now_s, max_age_s) = (self.context.clock.now_s(), self.context.max_reading_age_s);
        let are_inputs_old = self.inputs.is_some()
            && self
                .context
                .table()
                .health(Device::Inputs)
                .last_s
                .is_none_or(|last_s| now_s - last_s > max_age_s);
        if are_inputs_old && waiting.iter().any(|&drive| self.drives[drive].is_stopping()) {
            self.attempt(link, Job::Inputs).await?;
        }
        let mut has_sent = false;
        for drive in waiting {
            has_sent |= self.attempt(link, Job::Command(drive)).await?;
        }
        Ok(has_sent)
    }

    /// Makes the reads that are due, and returns whether anything was read.
    async fn poll(&mut self, link: &mut Link<impl Transport>) -> Result<bool, PortError> {
        let (now_s, mut has_read) = (self.context.clock.now_s(), false);
        if let Some(period_s) = self.plan().transmitter.as_ref().map(|cell| cell.period_s)
            && now_s >= self.next_load_s
        {
            self.next_load_s = now_s.max(self.next_load_s + period_s);
            has_read |= self.attempt(link, Job::Load).await?;
        }
        self.polls.sort_by(|one, other| one.1.total_cmp(&other.1));
        let mut due_after_s = MIN_POLL_AGE_S;
        for index in 0..self.polls.len() {
            let ((job, last_s), now_s) = (self.polls[index], self.context.clock.now_s());
            if now_s - last_s >= due_after_s && self.attempt(link, job).await? {
                // Retry after a single lost reply, so that it does not double the reading's age.
                let device = self.device_of(job);
                if !self.turns.has_missed_once(device) {
                    self.polls[index].1 = now_s;
                }
                (has_read, due_after_s) = (true, MAX_POLL_AGE_S);
                if self.drives.iter_mut().any(Drive::has_unsent_stop) {
                    break;
                }
            }
        }
        Ok(has_read)
    }

    /// Runs a job if it may start now, and returns whether it was tried.
    async fn attempt(&mut self, link: &mut Link<impl Transport>, job: Job) -> Result<bool, PortError> {
        let (device, is_gateway_free) = (self.device_of(job), self.turns.is_gateway_free());
        let is_stop = match job {
            Job::Command(drive) => self.drives[drive].is_stopping(),
            _ => false,
        };
        if !self.may_start(job, device, is_stop) {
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
        let now_s = self.context.clock.now_s();
        if matches!(job, Job::Position(_) | Job::Status(_) | Job::Load) {
            let was_blocking = self.blocking_reads.contains(&job);
            self.blocking_reads.retain(|other| *other != job);
            if result.as_ref().is_err_and(|error| !error.is_answer()) && (was_blocking || is_gateway_free) {
                self.blocking_reads.push(job);
                self.next_blocking_read_s = now_s + BLOCKING_READ_PAUSE_S;
            }
        }
        match result {
            Ok(()) => self.turns.answered(device, now_s),
            Err(LinkError::Down(trouble)) => return Err(trouble),
            Err(error) => {
                if error.is_answer() {
                    self.turns.answered(device, now_s);
                } else {
                    self.turns.missed(device, now_s);
                    if !is_stop {
                        self.turns.back_off(device, now_s);
                        self.missed.push(device);
                    }
                }
                self.context.reject(device, error);
            }
        }
        Ok(true)
    }

    fn device_of(&self, job: Job) -> Device {
        match job {
            Job::Command(drive) | Job::Position(drive) | Job::Status(drive) => self.drives[drive].device(),
            Job::Inputs => Device::Inputs,
            Job::Load => Device::LoadCell,
        }
    }

    /// Whether this read could delay a pending stop. A unit that answers all but one read never counts as
    /// silent, yet that read could keep every stop off the line.
    fn would_block_a_stop(&mut self, job: Job) -> bool {
        self.blocking_reads.contains(&job)
            && self.context.clock.now_s() < self.next_blocking_read_s
            && self.drives.iter_mut().any(|drive| drive.is_between_blind_stops() || drive.is_stopping())
    }

    /// Whether a job may start now. A stop ignores the back-off, except that behind a gateway its repeats
    /// wait for their turn.
    fn may_start(&mut self, job: Job, device: Device, is_stop: bool) -> bool {
        if self.would_block_a_stop(job) {
            return false;
        }
        let may_hold_line = self.turns.may_hold_line(device);
        match job {
            Job::Command(drive) if is_stop => {
                !may_hold_line
                    || self.drives[drive].has_unsent_stop()
                    || self.turns.may_try(device, self.context.clock.now_s())
            }
            // A read could block the line just before each repeat of the stop. But a bus with an
            // emergency-stop input keeps reading, so that a read, not a move, is the first thing to get
            // through when it returns.
            Job::Position(drive) | Job::Status(drive)
                if may_hold_line && self.inputs.is_none() && self.drives[drive].is_between_blind_stops() =>
            {
                false
            }
            _ => !self.missed.contains(&device) && self.turns.may_try(device, self.context.clock.now_s()),
        }
    }

    async fn read_inputs(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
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

    async fn read_load(&mut self, link: &mut Link<impl Transport>) -> Result<(), LinkError> {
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

async fn is_tripped(
    link: &mut Link<impl Transport>,
    unit: u8,
    contact: Option<InputBit>,
) -> Result<bool, LinkError> {
    let Some(InputBit { table, address, bit, normally_closed }) = contact else { return Ok(false) };
    let mask = if table.holds_bits() { 1 } else { 1 << bit };
    let is_closed = link.read(unit, table, address, 1).await?.iter().any(|word| word & mask != 0);
    Ok(is_closed != normally_closed)
}

impl Driver for Bus {
    async fn run(&mut self) -> PortError {
        let mut link = match Connection::open(self.plan()).await {
            Ok(connection) => Link::new(self.plan(), self.context.clock, connection),
            Err(trouble) => return trouble,
        };
        self.plan().units().for_each(|(device, _)| self.context.set_connection(device, None));
        loop {
            if let Err(trouble) = self.work(&mut link).await {
                return trouble;
            }
        }
    }

    fn ended(&mut self, trouble: PortError) {
        self.plan().units().for_each(|(device, _)| self.context.set_connection(device, Some(&trouble)));
    }

    fn is_urgent(&mut self) -> bool {
        self.drives.iter_mut().any(Drive::is_stopping)
    }
}
