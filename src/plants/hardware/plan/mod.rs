//! From settings, where every key is optional, to complete descriptions of devices. No I/O.

mod budget;
mod buses;
mod camera;
mod drive;
mod legs;
mod load_cell;

use std::path::Path;

pub use budget::*;
pub use buses::*;
pub use camera::*;
pub use drive::*;
pub use legs::*;
pub use load_cell::*;

use super::Profile;
use crate::settings::{Bench, Framing, Problem, SerialLine};
use crate::signals::{Device, Equipment};

/// Every configured device.
#[derive(Debug, Clone)]
pub struct DevicePlan {
    pub camera: Option<CameraPlan>,
    pub load_cell: Option<LoadCellPlan>,
    pub legs: Option<Legs>,
    pub buses: Vec<BusPlan>,
}

impl DevicePlan {
    /// Reads nothing but the drive profiles that are not built in, from beside the bench file.
    pub fn new(bench: &Bench, bench_path: Option<&Path>) -> Result<Self, Problem> {
        let folder = bench_path.and_then(Path::parent).unwrap_or(Path::new(""));
        let load_cell = LoadCellPlan::new(&bench.load_cell)?;
        let plan = Self {
            camera: CameraPlan::new(&bench.camera)?,
            buses: BusPlan::all(bench, &|name| Profile::find(name, folder))?,
            legs: Legs::new(bench)?,
            load_cell,
        };
        plan.drives().try_for_each(|drive| drive.validate(bench, plan.legs.as_ref()))?;
        Ok(plan)
    }

    pub fn is_empty(&self) -> bool {
        self.camera.is_none() && self.load_cell.is_none() && self.buses.is_empty()
    }

    pub fn drives(&self) -> impl Iterator<Item = &DrivePlan> {
        self.buses.iter().flat_map(|bus| &bus.drives)
    }

    pub fn drive(&self, device: Device) -> Option<&DrivePlan> {
        self.drives().find(|drive| drive.device == device)
    }

    pub fn bus_of(&self, device: Device) -> Option<&BusPlan> {
        self.buses.iter().find(|bus| bus.units().any(|(on_bus, _)| on_bus == device))
    }

    /// Where a sensor that is not on a bus sends its data.
    pub fn source_of(&self, device: Device) -> Option<&Source> {
        match (device, &self.load_cell) {
            (Device::Camera, _) => self.camera.as_ref().map(|camera| &camera.source),
            (Device::LoadCell, Some(LoadCellPlan { stream: Some(stream), .. })) => Some(&stream.source),
            _ => None,
        }
    }

    pub fn serial_port_of(&self, device: Device) -> Option<&SerialPort> {
        match (self.source_of(device), self.bus_of(device).map(|bus| &bus.endpoint)) {
            (Some(Source::Serial(port)), _) | (_, Some(Endpoint::Rtu(port))) => Some(port),
            _ => None,
        }
    }

    /// Where the device is looked for, or `None` if it is not configured.
    pub fn place_of(&self, device: Device) -> Option<String> {
        let Some(bus) = self.bus_of(device) else { return self.source_of(device).map(Source::to_string) };
        let (_, unit) = bus.units().find(|(on_bus, _)| *on_bus == device)?;
        Some(format!("unit {unit} on {}", bus.endpoint))
    }

    pub fn equipment(&self) -> Equipment {
        Equipment {
            camera: self.camera.is_some(),
            load_cell: self.load_cell.is_some(),
            spool: self.drive(Device::Spool).is_some(),
            inputs: self.bus_of(Device::Inputs).is_some(),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct SerialPort {
    pub path: String,
    pub baud: u32,
    pub framing: Framing,
}

impl SerialPort {
    fn new(line: &SerialLine, (baud, framing): (u32, Framing)) -> Option<Self> {
        let path = line.port.clone()?;
        Some(Self { path, baud: line.baud.unwrap_or(baud), framing: line.framing.unwrap_or(framing) })
    }

    pub fn wire_time_s(&self, bytes: usize) -> f64 {
        bytes as f64 * self.framing.bits_per_byte() / f64::from(self.baud)
    }
}

impl std::fmt::Display for SerialPort {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} at {} baud {}", self.path, self.baud, self.framing)
    }
}

/// Where a sensor's bytes come from.
#[derive(Debug, Clone, PartialEq, strum::Display)]
pub enum Source {
    #[strum(to_string = "{0}")]
    Serial(SerialPort),
    #[strum(to_string = "UDP {listen}")]
    Udp { listen: std::net::SocketAddr, group: Option<std::net::Ipv4Addr> },
}

impl Source {
    fn new(section: &str, port: Option<SerialPort>, listen: Option<&str>) -> Result<Self, Problem> {
        match (port, listen) {
            (Some(port), None) => Ok(Self::Serial(port)),
            (None, Some(text)) => {
                text.parse().map(|listen| Self::Udp { listen, group: None }).map_err(|_| {
                    let what = format!("{text:?} is not an IP address and a port");
                    Problem::new(format!("{section}.listen"), what, "write it like \"0.0.0.0:5005\"")
                })
            }
            (Some(_), Some(_)) => {
                Err(Problem::new(format!("{section}.port"), "`listen` is set too", "keep one of them"))
            }
            (None, None) => Err(missing(
                format!("{section}.port"),
                "set it to the serial port (`tiptilt probe` lists them), or set `listen` for UDP",
            )),
        }
    }
}

fn missing(key: impl Into<String>, remedy: impl Into<String>) -> Problem {
    Problem::new(key, "it is not set", remedy)
}

/// Refuses the first key that is set although `protocol` would ignore it.
fn refuse_unused(
    section: &str,
    protocol: impl std::fmt::Display,
    keys: &[(&str, bool)],
) -> Result<(), Problem> {
    match keys.iter().find(|(_, unused)| *unused) {
        Some((key, _)) => {
            let what = format!("protocol \"{protocol}\" has no use for it");
            Err(Problem::new(format!("{section}.{key}"), what, "remove it, or change the protocol"))
        }
        None => Ok(()),
    }
}

/// Adds the usual port to a host that names none.
fn with_port(host: &str, port: u16) -> String {
    if host.contains(':') { host.to_owned() } else { format!("{host}:{port}") }
}

#[cfg(test)]
mod tests;
