//! The lock that allows only one process per bench, whichever file describes it.
//!
//! Each device is claimed by binding an abstract socket named after it. That leaves no file behind, works
//! across users, and is released however the process ends.

use std::io;
use std::net::ToSocketAddrs;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::Path;

use strum::IntoEnumIterator;

use super::DevicePlan;
use super::plan::Endpoint;
use crate::signals::Device;

const MAX_IDENTITY_BYTES: usize = 96;

pub struct BenchLock {
    _claims: Vec<UnixDatagram>,
}

impl BenchLock {
    pub fn claim(plan: &DevicePlan) -> Result<Self, (Device, io::Error)> {
        let (mut identities, mut claims) = (Vec::new(), Vec::new());
        for device in Device::iter() {
            let Some(identity) = identity(plan, device).filter(|new| !identities.contains(new)) else {
                continue;
            };
            claims.push(bind(&identity).map_err(|error| (device, error))?);
            identities.push(identity);
        }
        Ok(Self { _claims: claims })
    }
}

fn bind(identity: &str) -> io::Result<UnixDatagram> {
    let tail = &identity.as_bytes()[identity.len().saturating_sub(MAX_IDENTITY_BYTES)..];
    UnixDatagram::bind_addr(&SocketAddr::from_abstract_name([b"tiptilt:", tail].concat())?)
}

/// The name under which a device is locked. A UDP sensor has none, because binding its port already excludes
/// others.
pub fn identity(plan: &DevicePlan, device: Device) -> Option<String> {
    if let Some(port) = plan.serial_port_of(device) {
        return Some(port_identity(Path::new(&port.path)));
    }
    // Include the unit ID, because two benches may share a gateway.
    let bus = plan.bus_of(device)?;
    let (Endpoint::Tcp(address), (_, unit)) = (&bus.endpoint, bus.units().find(|own| own.0 == device)?)
    else {
        return None;
    };
    let resolved = address.to_socket_addrs().ok().and_then(Iterator::min);
    Some(format!("{}/{unit}", resolved.map_or_else(|| address.clone(), |resolved| resolved.to_string())))
}

fn port_identity(path: &Path) -> String {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    match path.metadata() {
        // Include the creation time, because a closed pty's number is soon reused.
        Ok(node) if path.starts_with("/dev/pts") => {
            format!("{}@{}.{}", path.display(), node.ctime(), node.ctime_nsec())
        }
        _ => path.display().to_string(),
    }
}
