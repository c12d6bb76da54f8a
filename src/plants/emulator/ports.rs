//! The emulator's own ports. It never uses an address or a port that a bench file names.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs, io, process};

use super::pty::{Pty, garbled};
use crate::plants::hardware::plan::{SerialPort, Source};
use crate::plants::twin::Injections;
use crate::signals::{Device, InjectionKind};

const ANY_LOOPBACK_PORT: (Ipv4Addr, u16) = (Ipv4Addr::LOCALHOST, 0);

pub struct Ports {
    folder: PathBuf,
    is_temporary: bool,
    /// Maps each bus's name in the bench file to the emulator's port or address for it.
    buses: HashMap<String, String>,
    listeners: HashMap<String, TcpListener>,
    /// The socket that the camera sends from, and that a NatNet client connects to.
    pub camera_socket: UdpSocket,
    /// The socket on which the floater listens for pulses.
    pub thrusters_socket: UdpSocket,
}

impl Ports {
    pub fn new(folder: Option<&Path>) -> io::Result<Self> {
        let own_folder = match folder {
            Some(folder) => folder.canonicalize()?,
            None => {
                let now_ns = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
                let path = env::temp_dir().join(format!("tiptilt-emulator-{}-{now_ns}", process::id()));
                fs::DirBuilder::new().mode(0o700).create(&path).map(|()| path)?
            }
        };
        Ok(Self {
            folder: own_folder,
            is_temporary: folder.is_none(),
            buses: HashMap::new(),
            listeners: HashMap::new(),
            camera_socket: loopback_socket()?,
            thrusters_socket: loopback_socket()?,
        })
    }

    pub fn pty_path(&self, name: &str) -> String {
        self.folder.join(format!("{name}.tty")).display().to_string()
    }

    pub fn free_udp_address(&self) -> io::Result<String> {
        Ok(loopback_socket()?.local_addr()?.to_string())
    }

    pub fn rtu_bus(&mut self, described: &str) -> String {
        let path = self.pty_path(&format!("bus-{}", self.buses.len() + 1));
        self.buses.entry(format!("rtu {described}")).or_insert(path).clone()
    }

    pub fn tcp_bus(&mut self, described: &str) -> io::Result<String> {
        let key = format!("tcp {described}");
        if let Some(address) = self.buses.get(&key) {
            return Ok(address.clone());
        }
        let listener = TcpListener::bind(ANY_LOOPBACK_PORT)?;
        listener.set_nonblocking(true)?;
        let address = listener.local_addr()?.to_string();
        self.listeners.insert(address.clone(), listener);
        self.buses.insert(key, address.clone());
        Ok(address)
    }

    pub fn take_listener(&mut self, address: &str) -> io::Result<TcpListener> {
        self.listeners.remove(address).ok_or(io::ErrorKind::AddrNotAvailable.into())
    }
}

impl Drop for Ports {
    fn drop(&mut self) {
        if self.is_temporary {
            let _ = fs::remove_dir(&self.folder);
        }
    }
}

pub fn loopback_socket() -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind(ANY_LOOPBACK_PORT)?;
    socket.set_nonblocking(true).map(|()| socket)
}

/// The connection from an emulated sensor to its driver. It applies any injected failures.
pub enum SensorPort {
    /// A serial port. The pty is `None` while it is unplugged.
    Serial {
        port: SerialPort,
        pty: Option<Pty>,
    },
    Udp {
        socket: UdpSocket,
        to: Option<SocketAddr>,
    },
}

impl SensorPort {
    pub fn open(source: &Source, socket: UdpSocket) -> io::Result<Self> {
        Ok(match source {
            Source::Serial(port) => Self::Serial { port: port.clone(), pty: Some(Pty::open(port)?) },
            Source::Udp { listen, .. } => Self::Udp { socket, to: Some(*listen) },
        })
    }

    pub fn send(&mut self, device: Device, bytes: &[u8], injections: &Injections) {
        let garbled = injections.has(InjectionKind::Corrupt, device).then(|| garbled(bytes));
        let bytes = garbled.as_deref().unwrap_or(bytes);
        match self {
            _ if injections.cuts_off(device) => {}
            Self::Serial { pty: Some(pty), .. } => pty.send(bytes),
            Self::Udp { socket, to: Some(to) } => drop(socket.send_to(bytes, *to)),
            _ => {}
        }
    }

    /// Unplugs a serial port, or plugs it in again.
    pub fn set_plugged(&mut self, plugged: bool) {
        if let Self::Serial { port, pty } = self
            && pty.is_some() != plugged
        {
            *pty = plugged.then(|| Pty::open(port).ok()).flatten();
        }
    }
}
