//! Modbus transactions, one at a time, each with a timeout and a checked reply.

use std::collections::{HashMap, HashSet, VecDeque};

use tokio_modbus::prelude::{Request, Response};

use super::{LinkError, Registers, Transport};
use crate::plants::Clock;
use crate::plants::hardware::plan::{BusPlan, read_bytes, write_bytes};
use crate::settings::ModbusTable;

/// The length of a resynchronising read. No other read has this length, so a late reply cannot be mistaken
/// for its answer.
const RESYNC_REGISTERS: u16 = 3;
const TIMINGS_KEPT: usize = 63;

pub struct Link<T> {
    plan: BusPlan,
    clock: Clock,
    pub transport: T,
    /// The earliest time at which the next request may be sent.
    free_at_s: f64,
    /// Units that may still send the reply to an earlier request.
    unsure: HashSet<u8>,
    /// For each unit, an address that can be read without side effects.
    readable: HashMap<u8, u16>,
    overheads_s: VecDeque<f64>,
}

impl<T: Transport> Link<T> {
    pub fn new(plan: &BusPlan, clock: Clock, transport: T) -> Self {
        let transmitter = plan.transmitter.iter().map(|cell| (cell.unit, cell.layout.address()));
        let readable =
            plan.drives.iter().map(|drive| (drive.unit, drive.profile.position)).chain(transmitter);
        Self {
            plan: plan.clone(),
            clock,
            transport,
            free_at_s: 0.0,
            unsure: HashSet::new(),
            readable: readable.collect(),
            overheads_s: VecDeque::new(),
        }
    }

    /// Reads exactly `count` values. A bit reads as 0 or 1.
    pub async fn read(
        &mut self,
        unit: u8,
        table: ModbusTable,
        address: u16,
        count: u16,
    ) -> Result<Vec<u16>, LinkError> {
        let request = match table {
            ModbusTable::Coil => Request::ReadCoils(address, count),
            ModbusTable::DiscreteInput => Request::ReadDiscreteInputs(address, count),
            ModbusTable::HoldingRegister => Request::ReadHoldingRegisters(address, count),
            ModbusTable::InputRegister => Request::ReadInputRegisters(address, count),
        };
        let count = usize::from(count);
        self.resynchronise(unit).await?;
        self.exchange(unit, request, read_bytes(count), |response| match response {
            Response::ReadCoils(bits) | Response::ReadDiscreteInputs(bits) => {
                Some(bits.get(..count)?.iter().map(|&bit| bit.into()).collect())
            }
            Response::ReadHoldingRegisters(words) | Response::ReadInputRegisters(words) => {
                (words.len() == count).then_some(words)
            }
            _ => None,
        })
        .await
    }

    /// Writes registers. It does not resynchronise first, so that a stop reaches a drive whose replies are
    /// lost.
    pub async fn write(&mut self, unit: u8, registers: &Registers) -> Result<(), LinkError> {
        let Registers { address, ref words, multiple } = *registers;
        let (request, receipt) = match words[..] {
            [word] if !multiple => {
                (Request::WriteSingleRegister(address, word), Response::WriteSingleRegister(address, word))
            }
            _ => (
                Request::WriteMultipleRegisters(address, words.into()),
                Response::WriteMultipleRegisters(address, words.len() as u16),
            ),
        };
        self.exchange(unit, request, write_bytes(words.len()), |response| (response == receipt).then_some(()))
            .await
    }

    /// How much longer than planned the recent transactions have taken.
    ///
    /// This is the lower quartile, because a slow adapter delays every transaction and a busy computer only
    /// some.
    pub fn overhead_s(&self) -> f64 {
        let mut overheads_s: Vec<_> = self.overheads_s.iter().copied().collect();
        match overheads_s.len() {
            0 => 0.0,
            count => *overheads_s.select_nth_unstable_by(count / 4, f64::total_cmp).1,
        }
    }

    /// Flushes any late reply from a unit with a dummy read. A device answers in order, so once it has
    /// answered this read, no older reply is outstanding.
    async fn resynchronise(&mut self, unit: u8) -> Result<(), LinkError> {
        if !self.unsure.contains(&unit) {
            return Ok(());
        }
        let address = self.readable.get(&unit).copied().unwrap_or(0);
        let request = Request::ReadHoldingRegisters(address, RESYNC_REGISTERS);
        let is_answer = |response| match response {
            Response::ReadHoldingRegisters(words) => {
                (words.len() == usize::from(RESYNC_REGISTERS)).then_some(())
            }
            _ => None,
        };
        match self.exchange(unit, request, read_bytes(RESYNC_REGISTERS.into()), is_answer).await {
            Ok(()) | Err(LinkError::Refused(_)) => self.unsure.remove(&unit),
            Err(error) => return Err(error),
        };
        Ok(())
    }

    async fn exchange<R>(
        &mut self,
        unit: u8,
        request: Request<'_>,
        bytes: usize,
        check: impl FnOnce(Response) -> Option<R>,
    ) -> Result<R, LinkError> {
        let (silence_s, planned_s) = (self.plan.silence_s(), self.plan.transaction_s(bytes));
        // Sleep only if needed: the timer ticks in milliseconds, so even a past deadline can cost one.
        let early_s = self.free_at_s - self.clock.now_s();
        if early_s > 0.0 {
            self.transport.pause(early_s).await;
        }
        let started_s = self.clock.now_s();
        let response = self.transport.call(unit, request, planned_s + self.plan.timeout_s).await;
        let result = response.and_then(|response| check(response).ok_or_else(LinkError::other_request));

        let now_s = self.clock.now_s();
        self.free_at_s = now_s + silence_s;
        match &result {
            Ok(_) => {
                if self.overheads_s.len() == TIMINGS_KEPT {
                    self.overheads_s.pop_front();
                }
                self.overheads_s.push_back(now_s - started_s + silence_s - planned_s);
            }
            Err(error) if self.plan.is_rtu() => {
                self.unsure.insert(unit);
                // A late reply would collide with the next request.
                if !error.is_answer() {
                    self.free_at_s += self.plan.timeout_s;
                }
            }
            Err(_) => {}
        }
        result
    }
}
