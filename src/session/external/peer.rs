//! The UDP transport, for a law that is already running. Each datagram holds one message.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::os::fd::{AsFd, BorrowedFd};
use std::sync::{Condvar, Mutex};

use super::error::LawError;
use super::transport::{MAX_MESSAGE_BYTES, Received, Transport};
use crate::plants::hardware::locked;
use crate::settings::ExternalController;

/// Whether a run is using the law. A law has a single state, so the runs of a suite or a sweep take turns
/// with it.
static IS_IN_USE: Mutex<bool> = Mutex::new(false);
static FREED: Condvar = Condvar::new();

struct Turn;

impl Turn {
    fn wait() -> Self {
        if let Ok(mut is_in_use) = FREED.wait_while(locked(&IS_IN_USE), |is_in_use| *is_in_use) {
            *is_in_use = true;
        }
        Self
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        *locked(&IS_IN_USE) = false;
        FREED.notify_one();
    }
}

pub struct Peer {
    socket: UdpSocket,
    address: SocketAddr,
    reply_from: SocketAddr,
    datagram: Vec<u8>,
    _turn: Turn,
}

impl Peer {
    pub fn open(settings: &ExternalController) -> Result<Self, LawError> {
        let address = with_address("udp", settings.udp.as_deref().unwrap_or_default(), Ok)?;
        let reply_from = settings.reply_from.as_ref().map(|text| with_address("reply_from", text, Ok));
        let turn = Turn::wait();
        let socket = match &settings.listen {
            Some(text) => with_address("listen", text, UdpSocket::bind)?,
            None => UdpSocket::bind((own_side_of(address.ip()), 0))?,
        };
        socket.set_nonblocking(true)?;
        let reply_from = reply_from.transpose()?.unwrap_or(address);
        Ok(Self { socket, address, reply_from, datagram: vec![0; MAX_MESSAGE_BYTES], _turn: turn })
    }
}

fn with_address<T>(
    key: &'static str,
    text: &str,
    work: fn(SocketAddr) -> io::Result<T>,
) -> Result<T, LawError> {
    let first = text.to_socket_addrs().and_then(|found| found.min().ok_or(ErrorKind::NotFound.into()));
    first.and_then(work).map_err(|cause| LawError::Address { key, address: text.to_owned(), cause })
}

/// The local address to bind. For a law on loopback it is loopback too, so that no port is open to the
/// network.
fn own_side_of(law: IpAddr) -> IpAddr {
    match law {
        _ if law.is_loopback() => law,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    }
}

impl AsFd for Peer {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Transport for Peer {
    fn send(&mut self, message: &[u8]) -> Result<(), LawError> {
        match self.socket.send_to(message, self.address) {
            Err(error) if error.kind() != ErrorKind::WouldBlock => Err(error.into()),
            _ => Ok(()),
        }
    }

    fn receive(&mut self) -> Result<Received<'_>, LawError> {
        let law = self.reply_from;
        match self.socket.recv_from(&mut self.datagram) {
            Ok((count, from)) if from.ip() == law.ip() && [0, from.port()].contains(&law.port()) => {
                Ok(Received::Message(&self.datagram[..count]))
            }
            Ok(_) => Ok(Received::Stray),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(Received::Nothing),
            Err(error) => Err(error.into()),
        }
    }

    fn is_lossy(&self) -> bool {
        true
    }
}
