//! Turns the settings, in which every key is optional, into complete descriptions of the devices. No device
//! is opened.

mod budget;
mod buses;
mod camera;
mod drive;
mod keys;
mod legs;
mod load_cell;
mod source;

use std::path::Path;

pub use budget::*;
pub use buses::*;
pub use camera::*;
pub use drive::*;
pub use legs::*;
pub use load_cell::*;
pub use source::{SerialPort, Source};

use super::DriveProfile;
use crate::settings::{Bench, Problem};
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
    /// Plans a bench's devices. The only files read are custom drive profiles, relative to the bench file.
    pub fn new(bench: &Bench, bench_path: Option<&Path>) -> Result<Self, Problem> {
        let folder = bench_path.and_then(Path::parent).unwrap_or(Path::new(""));
        let load_cell = LoadCellPlan::new(&bench.load_cell)?;
        let plan = Self {
            camera: CameraPlan::new(&bench.camera)?
                .map(|camera| camera.tracking(&bench.bodies))
                .transpose()?,
            buses: BusPlan::all(bench, &|name| DriveProfile::find(name, folder))?,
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

    /// A description of the device's port or address, or `None` if it is not configured.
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

#[cfg(test)]
mod tests;
