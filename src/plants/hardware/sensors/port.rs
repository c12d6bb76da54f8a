//! A sensor's bytes, from a serial port or UDP.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};

use socket2::{Domain, Socket, Type};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UdpSocket;
use tokio_serial::SerialStream;

use crate::plants::hardware::plan::Source;
use crate::plants::hardware::port_error::PortError;
use crate::plants::hardware::serial;

pub const MAX_DATAGRAM_BYTES: usize = 65_536;

pub enum SensorPort {
    Serial(SerialStream),
    Udp(UdpSocket),
}

impl SensorPort {
    pub async fn open(source: &Source) -> Result<Self, PortError> {
        match source {
            Source::Serial(port) => serial::open(port).await.map(Self::Serial),
            Source::Udp { listen, group } => bind(*listen, *group).map(Self::Udp).map_err(|error| {
                let remedy = match error.kind() {
                    io::ErrorKind::AddrInUse => "close the program that listens there",
                    _ => "`listen` must be an address of this computer, or 0.0.0.0",
                };
                PortError::Listen { why: error.to_string(), remedy }
            }),
        }
    }

    /// Whether each read is a whole message, which needs no line ending.
    pub fn is_datagrams(&self) -> bool {
        matches!(self, Self::Udp(_))
    }

    /// Receives the next bytes. It is cancel-safe.
    pub async fn receive<'a>(&mut self, buffer: &'a mut [u8]) -> Result<&'a [u8], PortError> {
        let length = match self {
            // An unplugged port returns empty reads for ever.
            Self::Serial(port) => {
                port.read(buffer).await.ok().filter(|&length| length > 0).ok_or(PortError::Unplugged)?
            }
            Self::Udp(socket) => {
                socket.recv(buffer).await.map_err(|error| PortError::Receive { why: error.to_string() })?
            }
        };
        Ok(&buffer[..length])
    }

    /// Sends a request. Errors are ignored, because requests are repeated and a lost port shows in the next
    /// read.
    pub async fn request(&mut self, bytes: &[u8], server: Option<SocketAddr>) {
        match (self, server) {
            (Self::Serial(port), _) => {
                let _ =
                    tokio::time::timeout(std::time::Duration::from_millis(50), port.write_all(bytes)).await;
            }
            (Self::Udp(socket), Some(server)) => drop(socket.send_to(bytes, server).await),
            (Self::Udp(_), None) => {}
        }
    }
}

fn bind(listen: SocketAddr, group: Option<Ipv4Addr>) -> io::Result<UdpSocket> {
    let socket = Socket::new(Domain::for_address(listen), Type::DGRAM, None)?;
    socket.set_nonblocking(true)?;
    match (group, listen.ip()) {
        (Some(group), IpAddr::V4(interface)) => {
            // Other programs may want the same stream, and a socket bound to an interface gets no multicast.
            socket.set_reuse_address(true)?;
            socket.bind(&SocketAddr::from((Ipv4Addr::UNSPECIFIED, listen.port())).into())?;
            socket.join_multicast_v4(&group, &interface)?;
        }
        _ => socket.bind(&listen.into())?,
    }
    UdpSocket::from_std(socket.into())
}
