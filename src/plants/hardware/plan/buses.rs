//! Which device is on which Modbus bus.

use firmware_protocol::load::{RegisterLayout, Unit};

use super::keys::{missing, with_port};
use super::{DrivePlan, FindProfile, SerialPort, transmitter_layout};
use crate::settings::{Bench, Drives, Framing, InputBit, LinkKind, ModbusLink, Problem};
use crate::signals::Device;

const DEFAULT_TIMEOUT_S: f64 = 0.05;
/// The valid unit IDs on a serial line, where 0 is the broadcast address and those above 247 are reserved.
const RTU_UNITS: std::ops::RangeInclusive<u8> = 1..=247;
const MODBUS_TCP_PORT: u16 = 502;

#[derive(Debug, Clone, PartialEq, strum::Display)]
pub enum Endpoint {
    #[strum(to_string = "{0}")]
    Rtu(SerialPort),
    #[strum(to_string = "TCP {0}")]
    Tcp(String),
}

#[derive(Debug, Clone)]
pub struct BusPlan {
    pub endpoint: Endpoint,
    /// The line behind a serial server that passes RTU frames over TCP.
    pub remote_line: Option<SerialPort>,
    pub timeout_s: f64,
    /// The longest gap between transactions that any device needs. On RTU, the protocol's own minimum also
    /// applies.
    pub gap_s: f64,
    pub echo: bool,
    pub drives: Vec<DrivePlan>,
    pub inputs: Option<InputsPlan>,
    pub transmitter: Option<TransmitterPlan>,
}

#[derive(Debug, Clone)]
pub struct InputsPlan {
    pub unit: u8,
    pub emergency_stop: Option<InputBit>,
    pub air_low: Option<InputBit>,
}

#[derive(Debug, Clone)]
pub struct TransmitterPlan {
    pub unit: u8,
    pub layout: RegisterLayout,
    pub reading_unit: Unit,
    pub period_s: f64,
}

impl BusPlan {
    pub fn all(bench: &Bench, find_profile: FindProfile) -> Result<Vec<Self>, Problem> {
        let mut buses = Vec::new();
        if let Some(drives) = &bench.drives {
            for device in Device::DRIVES {
                if let Some((link, drive)) = DrivePlan::new(drives, device, find_profile)? {
                    let profile = &drive.profile;
                    let line = (profile.baud.unwrap_or(115_200), profile.framing.unwrap_or_default());
                    let bus = Self::join(&mut buses, "drives", &link, line)?;
                    bus.gap_s = bus.gap_s.max(profile.gap_s);
                    bus.drives.push(drive);
                }
            }
            if let Some((link, inputs)) = InputsPlan::new(drives)? {
                Self::join(&mut buses, "drives.inputs", &link, (115_200, Framing::default()))?.inputs =
                    Some(inputs);
            }
            let is_rtu = drives.bus.serial.port.is_some();
            if drives.link.is_some_and(|link| (link == LinkKind::Rtu) != is_rtu) {
                let remedy = "RTU takes a `port` and TCP an `address`; only the emulator needs `link`";
                return Err(Problem::new("drives.link", "it does not match the bus", remedy));
            }
        }
        let cell = &bench.load_cell;
        if let Some((layout, reading_unit)) = transmitter_layout(cell)? {
            let (unit, period_s) = (cell.unit_id.unwrap_or(1), 1.0 / cell.model.rate_hz);
            let bus = Self::join(&mut buses, "load_cell", &cell.link, (9600, Framing::default()))?;
            bus.transmitter = Some(TransmitterPlan { unit, layout, reading_unit, period_s });
        }
        buses.iter().try_for_each(Self::refuse_shared_units)?;
        buses.iter().try_for_each(Self::refuse_reserved_units)?;
        Ok(buses)
    }

    /// Finds or adds the bus that `link` names. Its first device sets the line's defaults.
    fn join<'a>(
        buses: &'a mut Vec<Self>,
        section: &str,
        link: &ModbusLink,
        line: (u32, Framing),
    ) -> Result<&'a mut Self, Problem> {
        let endpoint = match (SerialPort::new(&link.serial, line), &link.address) {
            (Some(port), None) => Endpoint::Rtu(port),
            (None, Some(address)) => Endpoint::Tcp(with_port(address, MODBUS_TCP_PORT)),
            (Some(_), Some(_)) => {
                return Err(Problem::new(
                    format!("{section}.port"),
                    "`address` is set too",
                    "keep one of them",
                ));
            }
            (None, None) => {
                let remedy = "set it to the RS-485 adapter, or set `address` for Modbus TCP";
                return Err(missing(format!("{section}.port"), remedy));
            }
        };
        let index =
            buses.iter().position(|bus| bus.endpoint.name() == endpoint.name()).unwrap_or_else(|| {
                let (drives, inputs, transmitter) = (Vec::new(), None, None);
                buses.push(Self {
                    endpoint,
                    remote_line: None,
                    timeout_s: 0.0,
                    gap_s: 0.0,
                    echo: false,
                    drives,
                    inputs,
                    transmitter,
                });
                buses.len() - 1
            });
        let bus = &mut buses[index];
        if let Endpoint::Rtu(port) = &bus.endpoint
            && let Some(other) =
                SerialPort::new(&link.serial, (port.baud, port.framing)).filter(|own| own != port)
        {
            let what = format!("one device is on {port} and another on {other}");
            return Err(Problem::new(
                format!("{section}.baud"),
                what,
                "set the same for all devices on a port",
            ));
        }
        if let (Endpoint::Tcp(address), Some(true)) = (&bus.endpoint, link.rtu_over_tcp) {
            let (baud, framing) = (link.serial.baud.unwrap_or(line.0), link.serial.framing.unwrap_or(line.1));
            bus.remote_line.get_or_insert(SerialPort { path: address.clone(), baud, framing });
        }
        bus.timeout_s = bus.timeout_s.max(link.timeout_s.unwrap_or(DEFAULT_TIMEOUT_S));
        bus.gap_s = bus.gap_s.max(link.gap_s.unwrap_or(0.0));
        bus.echo |= link.echo.unwrap_or(false);
        Ok(bus)
    }

    /// The serial line that carries the bus's RTU frames, or `None` for Modbus TCP.
    pub fn serial_line(&self) -> Option<&SerialPort> {
        match &self.endpoint {
            Endpoint::Rtu(port) => Some(port),
            Endpoint::Tcp(_) => self.remote_line.as_ref(),
        }
    }

    pub fn is_rtu(&self) -> bool {
        self.serial_line().is_some()
    }

    pub fn units(&self) -> impl Iterator<Item = (Device, u8)> {
        let drives = self.drives.iter().map(|drive| (drive.device, drive.unit));
        let transmitter = self.transmitter.iter().map(|transmitter| (Device::LoadCell, transmitter.unit));
        drives.chain(transmitter).chain(self.inputs.iter().map(|inputs| (Device::Inputs, inputs.unit)))
    }

    /// Refuses two devices with the same unit ID. The inputs are exempt, because they may be a drive's own.
    fn refuse_shared_units(&self) -> Result<(), Problem> {
        for (index, (device, unit)) in self.units().enumerate().filter(|(_, own)| own.0 != Device::Inputs) {
            if let Some((other, _)) = self.units().take(index).find(|other| other.1 == unit) {
                let what = format!("{other} is unit {unit} on the same bus");
                return Err(Problem::new(unit_key(device), what, "give each device its own unit id"));
            }
        }
        Ok(())
    }

    fn refuse_reserved_units(&self) -> Result<(), Problem> {
        match self.units().find(|(_, unit)| self.is_rtu() && !RTU_UNITS.contains(unit)) {
            Some((device, unit)) => {
                Err(Problem::new(unit_key(device), format!("unit {unit} is reserved on RTU"), "use 1 to 247"))
            }
            None => Ok(()),
        }
    }
}

fn unit_key(device: Device) -> String {
    match device {
        Device::LoadCell => "load_cell.unit_id".to_owned(),
        _ => format!("drives.{device}.unit"),
    }
}

impl Endpoint {
    /// The port's path, or the host and port.
    pub fn name(&self) -> &str {
        match self {
            Self::Rtu(port) => &port.path,
            Self::Tcp(address) => address,
        }
    }
}

impl InputsPlan {
    fn new(drives: &Drives) -> Result<Option<(ModbusLink, Self)>, Problem> {
        let Some(inputs) = &drives.inputs else { return Ok(None) };
        let unit =
            inputs.unit.ok_or_else(|| missing("drives.inputs.unit", "give the module's Modbus unit id"))?;
        let (emergency_stop, air_low) = (inputs.emergency_stop, inputs.air_low);
        if emergency_stop.or(air_low).is_none() {
            return Err(missing("drives.inputs.emergency_stop", "set it or air_low, like { address = 0 }"));
        }
        Ok(Some((inputs.bus.or(&drives.bus), Self { unit, emergency_stop, air_low })))
    }

    pub fn contacts(&self) -> impl Iterator<Item = InputBit> {
        self.emergency_stop.into_iter().chain(self.air_low)
    }
}
