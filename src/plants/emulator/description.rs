//! Completes a bench's device sections, and points them at the emulator's own ports.

use std::io;

use firmware_protocol::load::Unit;
use serde_json::Value;

use super::EmulatorError;
use super::load_cell::fastest_rate_hz;
use super::ports::Ports;
use crate::plants::hardware::plan::LoadCellPlan;
use crate::settings::{
    Bench, Body, Camera, CameraProtocol, Drives, ForceUnit, InputBit, LinkKind, LoadCell, LoadCellProtocol,
    ModbusLink, Overrides,
};

const ARM_M: f64 = 0.15;
const LEG_COUNTS_PER_M: f64 = 2e6;
const SPOOL_COUNTS_PER_TURN: f64 = 10_000.0 * 100.0;
/// The default scale, at which a 24-bit ADC spans about ±16 N.
const NEWTONS_PER_COUNT: f64 = 2e-6;

pub fn complete(described: &Bench, ports: &mut Ports) -> Result<Bench, EmulatorError> {
    let mut bench = described.clone();
    let twin = &mut bench.twin;
    [&mut twin.camera.overrides, &mut twin.load_cell.overrides, &mut twin.drives]
        .into_iter()
        .for_each(drop_addresses);

    complete_camera(&mut bench.camera, ports)?;
    if let Some(thrusters) = &mut bench.floater.thrusters {
        thrusters.address = Some(ports.thrusters_socket.local_addr()?.to_string());
    }
    name_bodies(&mut bench);
    complete_drives(&mut bench);
    rewire_drives(bench.drives.get_or_insert_default(), ports)?;
    complete_load_cell(&mut bench.load_cell, ports)?;

    if let Some(cell) = LoadCellPlan::new(&bench.load_cell)? {
        // A scale that is given only under `[twin]` emulates a cell that has not been calibrated yet.
        if cell.unit == Unit::Counts && bench.as_built()?.load_cell.scale.is_none() {
            bench.load_cell.scale = Some(NEWTONS_PER_COUNT);
        }
        let rate_hz = &mut bench.load_cell.model.rate_hz;
        *rate_hz = rate_hz.min(fastest_rate_hz(&cell));
    }
    Ok(bench)
}

fn drop_addresses(overrides: &mut Overrides) {
    overrides.retain(|key, value| {
        !(value.is_string()
            && ["port", "address", "listen", "server", "multicast", "link"].contains(&key.as_str()))
    });
    overrides.values_mut().filter_map(Value::as_object_mut).for_each(drop_addresses);
}

fn complete_camera(camera: &mut Camera, ports: &Ports) -> io::Result<()> {
    match *camera.protocol.get_or_insert(CameraProtocol::Json) {
        CameraProtocol::Natnet => {
            camera.body.get_or_insert(Body::Id(1));
            if camera.server.is_some() || camera.version.is_none() {
                camera.server = Some(ports.camera_socket.local_addr()?.to_string());
            }
        }
        CameraProtocol::Vicon => drop(camera.body.get_or_insert(Body::Name("floater".to_owned()))),
        CameraProtocol::Json | CameraProtocol::Framed => {}
    }
    camera.multicast = None;
    (camera.serial.port, camera.listen) = match camera.serial.port {
        Some(_) => (Some(ports.pty_path("camera")), None),
        None => (None, Some(ports.free_udp_address()?)),
    };
    Ok(())
}

/// Gives each unidentified body a name or a number in the camera's stream.
fn name_bodies(Bench { camera, bodies, .. }: &mut Bench) {
    if camera.protocol == Some(CameraProtocol::Json) && !bodies.is_empty() {
        camera.body.get_or_insert(Body::Name("floater".to_owned()));
    }
    let taken = Vec::from_iter(bodies.iter().map(|body| &body.body).chain([&camera.body]).flatten().cloned());
    let mut free_ids = (1..).map(Body::Id).filter(|id| !taken.contains(id));
    for body in bodies.iter_mut().filter(|body| body.body.is_none()) {
        let is_numbered = camera.protocol == Some(CameraProtocol::Natnet);
        body.body = if is_numbered { free_ids.next() } else { Some(Body::Name(body.name.clone())) };
    }
}

fn complete_load_cell(cell: &mut LoadCell, ports: &mut Ports) -> io::Result<()> {
    let protocol = *cell.protocol.get_or_insert(LoadCellProtocol::Text);
    match protocol {
        LoadCellProtocol::Text => drop(cell.unit.get_or_insert(ForceUnit::G)),
        LoadCellProtocol::Modbus => drop(cell.register.get_or_insert_default()),
        _ => {}
    }
    if protocol.is_modbus() {
        if !cell.link.names_a_bus() {
            cell.link.serial.port = Some("load cell".to_owned());
            cell.link.serial.baud.get_or_insert(115_200);
        }
        let is_rtu = cell.link.serial.port.is_some();
        return rewire(&mut cell.link, is_rtu, ports);
    }
    (cell.link.serial.port, cell.listen) = match cell.listen {
        Some(_) => (None, Some(ports.free_udp_address()?)),
        None => (Some(ports.pty_path("load-cell")), None),
    };
    Ok(())
}

fn complete_drives(bench: &mut Bench) {
    let spool_counts_per_m = (SPOOL_COUNTS_PER_TURN / bench.spool.turn_length_m()).round();
    let drives = bench.drives.get_or_insert_default();
    drives.profile.get_or_insert_with(|| "leadshine-rs".to_owned());
    drives.zero_is_level.get_or_insert(true);
    let (roll, pitch) = (drives.roll.get_or_insert_default(), drives.pitch.get_or_insert_default());
    for leg in [&mut *roll, &mut *pitch] {
        leg.arm_m = leg.arm_m.or(leg.at_m.is_none().then_some(ARM_M));
        leg.motor.counts_per_m.get_or_insert(LEG_COUNTS_PER_M);
    }
    let spool = drives.spool.get_or_insert_default();
    spool.counts_per_m.get_or_insert(spool_counts_per_m);
    let inputs = drives.inputs.get_or_insert_default();
    if inputs.emergency_stop.or(inputs.air_low).is_none() {
        inputs.emergency_stop = Some(InputBit::default());
        inputs.air_low = Some(InputBit { address: 1, ..InputBit::default() });
    }

    let units = [&mut roll.motor.unit, &mut pitch.motor.unit, &mut spool.unit, &mut inputs.unit];
    let taken = units.each_ref().map(|unit| **unit);
    let mut free = (1..=u8::MAX).filter(|&unit| !taken.contains(&Some(unit)));
    units.into_iter().for_each(|unit| *unit = unit.or_else(|| free.next()));
}

fn rewire_drives(drives: &mut Drives, ports: &mut Ports) -> io::Result<()> {
    let kind = drives.link.take();
    let legs = drives.roll.iter_mut().chain(&mut drives.pitch).map(|leg| &mut leg.motor);
    let motors = legs.chain(&mut drives.spool).map(|motor| &mut motor.bus);
    let own = motors
        .chain(drives.inputs.iter_mut().map(|inputs| &mut inputs.bus))
        .filter(|link| link.names_a_bus());
    [&mut drives.bus].into_iter().chain(own).try_for_each(|link| {
        let is_rtu = kind.map_or(link.serial.port.is_some(), |kind| kind == LinkKind::Rtu);
        rewire(link, is_rtu, ports)
    })
}

/// Points a link at one of the emulator's buses. Devices that shared a bus still share one.
fn rewire(link: &mut ModbusLink, is_rtu: bool, ports: &mut Ports) -> io::Result<()> {
    let described = link.serial.port.take().or(link.address.take()).unwrap_or_default();
    if is_rtu {
        link.serial.port = Some(ports.rtu_bus(&described));
    } else {
        link.address = Some(ports.tcp_bus(&described)?);
    }
    Ok(())
}
