//! One transaction at a time, over TCP or RTU, each with a timeout and a checked reply.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until, timeout};
use tokio_modbus::client::{Client, Context, rtu, tcp};
use tokio_modbus::prelude::{ExceptionCode, Request, Response, Slave, SlaveContext};

use super::rtu::Wire;
use super::{LinkError, Registers};
use crate::plants::hardware::plan::{BusPlan, Endpoint, read_bytes, write_bytes};
use crate::plants::hardware::serial;
use crate::settings::ModbusTable;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// No other read is this long, so no late reply can pass for its answer.
const RESYNC_REGISTERS: u16 = 3;
const TIMINGS_KEPT: usize = 63;

enum Transport {
    /// `None` after a failure, when a late reply may still be on its way.
    Tcp {
        address: String,
        client: Option<Context>,
    },
    Rtu(Wire),
}

pub struct Link {
    plan: BusPlan,
    transport: Transport,
    /// When the next request may go out.
    free_at: Instant,
    /// Units that may still send the reply to an earlier request.
    unsure: HashSet<u8>,
    /// For each unit, where reading is harmless.
    readable: HashMap<u8, u16>,
    overheads_s: VecDeque<f64>,
}

impl Link {
    pub async fn open(plan: &BusPlan) -> Result<Self, String> {
        let transport = match &plan.endpoint {
            Endpoint::Tcp(address) => {
                Transport::Tcp { address: address.clone(), client: Some(connect(address).await?) }
            }
            Endpoint::Rtu(port) => Transport::Rtu(Wire::new(serial::open(port).await?, plan.echo)),
        };
        let transmitter = plan.transmitter.iter().map(|cell| (cell.unit, cell.layout.address()));
        let readable =
            plan.drives.iter().map(|drive| (drive.unit, drive.profile.position)).chain(transmitter);
        Ok(Self {
            plan: plan.clone(),
            transport,
            free_at: Instant::now(),
            unsure: HashSet::new(),
            readable: readable.collect(),
            overheads_s: VecDeque::new(),
        })
    }

    /// Exactly `count` values. A bit reads as 0 or 1.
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
        self.transact(unit, request, read_bytes(count), |response| match response {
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
        self.transact(unit, request, write_bytes(words.len()), |response| (response == receipt).then_some(()))
            .await
    }

    /// How much longer than planned transactions have taken of late.
    ///
    /// It is the lower quartile: a slow adapter delays them all, and a busy computer only some.
    pub fn overhead_s(&self) -> f64 {
        let mut sorted: Vec<_> = self.overheads_s.iter().copied().collect();
        sorted.sort_by(f64::total_cmp);
        sorted.get(sorted.len() / 4).copied().unwrap_or(0.0)
    }

    async fn transact<T>(
        &mut self,
        unit: u8,
        request: Request<'_>,
        bytes: usize,
        check: impl FnOnce(Response) -> Option<T>,
    ) -> Result<T, LinkError> {
        if self.unsure.contains(&unit) {
            // A device answers in order. Once it has answered this, it owes nothing older.
            let address = self.readable.get(&unit).copied().unwrap_or(0);
            let resync = Request::ReadHoldingRegisters(address, RESYNC_REGISTERS);
            let is_answer = |response| match response {
                Response::ReadHoldingRegisters(words) => {
                    (words.len() == usize::from(RESYNC_REGISTERS)).then_some(())
                }
                _ => None,
            };
            match self.exchange(unit, resync, read_bytes(RESYNC_REGISTERS.into()), is_answer).await {
                Ok(()) | Err(LinkError::Refused(_)) => self.unsure.remove(&unit),
                Err(error) => return Err(error),
            };
        }
        self.exchange(unit, request, bytes, check).await
    }

    async fn exchange<T>(
        &mut self,
        unit: u8,
        request: Request<'_>,
        bytes: usize,
        check: impl FnOnce(Response) -> Option<T>,
    ) -> Result<T, LinkError> {
        let (silence_s, planned_s) = (self.plan.silence_s(), self.plan.transaction_s(bytes));
        // The timer ticks in milliseconds, so even a deadline that has passed can cost one.
        if self.free_at > Instant::now() {
            sleep_until(self.free_at).await;
        }
        let started = Instant::now();
        let response =
            self.call(unit, request, Duration::from_secs_f64(planned_s + self.plan.timeout_s)).await;
        let unexpected = || LinkError::Garbled("it answers another request".to_owned());
        let result = response.and_then(|response| check(response).ok_or_else(unexpected));

        let mut pause_s = silence_s;
        match (&result, &mut self.transport) {
            (Ok(_), _) => {
                if self.overheads_s.len() == TIMINGS_KEPT {
                    self.overheads_s.pop_front();
                }
                self.overheads_s.push_back(started.elapsed().as_secs_f64() + silence_s - planned_s);
            }
            (Err(LinkError::Refused(_)), Transport::Tcp { .. }) => {}
            (Err(_), Transport::Tcp { client, .. }) => *client = None,
            (Err(error), Transport::Rtu(_)) => {
                self.unsure.insert(unit);
                // A late reply would collide with the next request.
                if !matches!(error, LinkError::Refused(_)) {
                    pause_s += self.plan.timeout_s;
                }
            }
        }
        self.free_at = Instant::now() + Duration::from_secs_f64(pause_s);
        result
    }

    async fn call(&mut self, unit: u8, request: Request<'_>, limit: Duration) -> Result<Response, LinkError> {
        let reply = match &mut self.transport {
            Transport::Tcp { address, client } => {
                let client = match client {
                    Some(client) => client,
                    None => client.insert(connect(address).await.map_err(LinkError::Down)?),
                };
                client.set_slave(Slave(unit));
                timeout(limit, client.call(request)).await
            }
            Transport::Rtu(wire) => {
                wire.drain(Duration::from_secs_f64(self.plan.silence_s())).await;
                let reply = timeout(limit, rtu::attach_slave(wire.clone(), Slave(unit)).call(request)).await;
                if let Some(error) = wire.fault(matches!(reply, Ok(Ok(_)))) {
                    return Err(error);
                }
                reply
            }
        };
        match reply {
            Ok(Ok(Ok(response))) => Ok(response),
            Ok(Ok(Err(ExceptionCode::GatewayPathUnavailable | ExceptionCode::GatewayTargetDevice))) => {
                Err(LinkError::Silent)
            }
            Ok(Ok(Err(exception))) => Err(LinkError::Refused(exception)),
            Ok(Err(tokio_modbus::Error::Protocol(error))) => Err(LinkError::Garbled(error.to_string())),
            Ok(Err(tokio_modbus::Error::Transport(_))) | Err(_) => Err(LinkError::Silent),
        }
    }
}

async fn connect(address: &str) -> Result<Context, String> {
    let connected = timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await;
    let stream = connected.map_err(std::io::Error::from).flatten();
    let stream = stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream));
    stream
        .map(tcp::attach)
        .map_err(|error| format!("cannot connect: {error}; check its address and its power"))
}
