//! The transports that carry requests and replies: Modbus TCP, or RTU on a serial port or a socket.

use std::time::Duration;

use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_modbus::ProtocolError;
use tokio_modbus::client::{Client, Context, rtu, tcp};
use tokio_modbus::prelude::{ExceptionCode, Request, Response, Slave, SlaveContext};

use super::LinkError;
use super::rtu::Wire;
use crate::plants::hardware::plan::{BusPlan, Endpoint};
use crate::plants::hardware::port_error::PortError;
use crate::plants::hardware::serial;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(1);

/// A way to exchange requests with devices. All of a bus's waiting goes through it, so that a test can run in
/// simulated time.
pub trait Transport: Send {
    fn call(
        &mut self,
        unit: u8,
        request: Request<'_>,
        limit_s: f64,
    ) -> impl Future<Output = Result<Response, LinkError>> + Send;

    fn pause(&mut self, duration_s: f64) -> impl Future<Output = ()> + Send;
}

/// The connection to a real bus.
pub enum Connection {
    /// Modbus TCP. The client is dropped after a failure, because a late reply may still arrive on its
    /// connection.
    Tcp {
        address: String,
        client: Option<Context>,
    },
    Rtu {
        wire: Wire,
        silence_s: f64,
    },
}

impl Connection {
    pub async fn open(plan: &BusPlan) -> Result<Self, PortError> {
        let wire = match &plan.endpoint {
            Endpoint::Rtu(port) => Wire::new(serial::open(port).await?, plan.echo),
            Endpoint::Tcp(address) if plan.is_rtu() => Wire::new(connect(address).await?, plan.echo),
            Endpoint::Tcp(address) => {
                let client = Some(tcp::attach(connect(address).await?));
                return Ok(Self::Tcp { address: address.clone(), client });
            }
        };
        Ok(Self::Rtu { wire, silence_s: plan.silence_s() })
    }
}

impl Transport for Connection {
    async fn call(&mut self, unit: u8, request: Request<'_>, limit_s: f64) -> Result<Response, LinkError> {
        let limit = Duration::from_secs_f64(limit_s);
        match self {
            Self::Tcp { address, client: kept } => {
                let mut client = match kept.take() {
                    Some(client) => client,
                    None => tcp::attach(connect(address).await?),
                };
                client.set_slave(Slave(unit));
                let reply = interpret(timeout(limit, client.call(request)).await.ok());
                *kept = reply.as_ref().err().is_none_or(LinkError::is_answer).then_some(client);
                reply
            }
            Self::Rtu { wire, silence_s } => {
                wire.drain(Duration::from_secs_f64(*silence_s)).await;
                let reply = timeout(limit, rtu::attach_slave(wire.clone(), Slave(unit)).call(request)).await;
                wire.fault(matches!(reply, Ok(Ok(_)))).map_or_else(|| interpret(reply.ok()), Err)
            }
        }
    }

    async fn pause(&mut self, duration_s: f64) {
        tokio::time::sleep(Duration::from_secs_f64(duration_s)).await;
    }
}

/// Converts tokio-modbus's result. `reply` is `None` after a timeout.
fn interpret(reply: Option<tokio_modbus::Result<Response>>) -> Result<Response, LinkError> {
    use ExceptionCode::{GatewayPathUnavailable, GatewayTargetDevice};
    use tokio_modbus::Error::{Protocol, Transport};
    match reply {
        Some(Ok(Ok(response))) => Ok(response),
        Some(Ok(Err(GatewayPathUnavailable | GatewayTargetDevice)) | Err(Transport(_))) | None => {
            Err(LinkError::Silent)
        }
        Some(Ok(Err(exception))) => Err(LinkError::Refused(exception)),
        Some(Err(Protocol(ProtocolError::HeaderMismatch { .. }))) => Err(LinkError::WrongHeader),
        Some(Err(Protocol(_))) => Err(LinkError::other_request()),
    }
}

async fn connect(address: &str) -> Result<TcpStream, PortError> {
    let connected = timeout(CONNECT_TIMEOUT, TcpStream::connect(address)).await;
    let stream = connected.map_err(std::io::Error::from).flatten();
    let stream = stream.and_then(|stream| stream.set_nodelay(true).map(|()| stream));
    stream.map_err(|error| PortError::Connect { why: error.to_string() })
}
