//! The camera's address, its protocol, and the transform from its frame to the bench's.

use std::net::Ipv4Addr;

use firmware_protocol::pose::natnet::{self, Version};
use nalgebra::{Matrix2, Rotation2, Vector3};

use super::keys::{missing, refuse_unused, with_port};
use super::{SerialPort, Source};
use crate::settings::{Body, Camera, CameraProtocol, Framing, LengthUnit, PassiveBody, Problem, UpAxis};
use crate::signals::{Pose, Vec2};

#[derive(Debug, Clone)]
pub struct CameraPlan {
    pub source: Source,
    pub format: PoseFormat,
    /// The format, with its identifier, of each additional body.
    pub bodies: Vec<PoseFormat>,
    pub frame: CameraFrame,
}

#[derive(Debug, Clone, PartialEq)]
pub enum PoseFormat {
    Json { body: Option<String> },
    Framed,
    Natnet { body: i32, version: Option<Version>, server: Option<String> },
    Vicon { body: String },
}

impl CameraPlan {
    pub fn new(camera: &Camera) -> Result<Option<Self>, Problem> {
        let Some(protocol) = camera.protocol else { return Ok(None) };
        let is_natnet = protocol == CameraProtocol::Natnet;
        let is_planar = matches!(protocol, CameraProtocol::Json | CameraProtocol::Framed);
        let unused = [
            ("server", camera.server.is_some() && !is_natnet),
            ("version", camera.version.is_some() && !is_natnet),
            ("body", camera.body.is_some() && protocol == CameraProtocol::Framed),
            ("up", camera.up == Some(UpAxis::Y) && is_planar),
            ("port", camera.serial.port.is_some() && !is_planar),
        ];
        refuse_unused("camera", protocol, &unused)?;

        let (format, usual_listen) = match (protocol, &camera.body) {
            (CameraProtocol::Json, body) => (PoseFormat::Json { body: body.as_ref().map(json_tag) }, None),
            (CameraProtocol::Framed, _) => (PoseFormat::Framed, None),
            (CameraProtocol::Natnet, Some(Body::Id(body))) => {
                (natnet_format(camera, *body)?, Some("0.0.0.0:1511"))
            }
            (CameraProtocol::Vicon, Some(Body::Name(body))) => {
                (PoseFormat::Vicon { body: body.clone() }, Some("0.0.0.0:51001"))
            }
            (CameraProtocol::Natnet, _) => {
                return Err(Problem::new(
                    "camera.body",
                    "NatNet needs a number",
                    "give the body's streaming ID",
                ));
            }
            (CameraProtocol::Vicon, _) => {
                return Err(Problem::new(
                    "camera.body",
                    "Vicon needs a name",
                    "give the object's name, in quotes",
                ));
            }
        };
        let port = SerialPort::new(&camera.serial, (115_200, Framing::default()));
        let mut source = Source::new("camera", port, camera.listen.as_deref().or(usual_listen))?;
        if let Some(text) = &camera.multicast {
            match (&mut source, text.parse().ok().filter(Ipv4Addr::is_multicast)) {
                (Source::Udp { listen, group }, Some(address)) if listen.is_ipv4() => *group = Some(address),
                _ => {
                    let what = format!("{text:?} is not a group that `listen` can join");
                    return Err(Problem::new("camera.multicast", what, "write it like \"239.255.42.99\""));
                }
            }
        }
        Ok(Some(Self { source, format, bodies: Vec::new(), frame: CameraFrame::new(camera) }))
    }

    /// Adds the bodies to track in the same stream as the floater.
    pub fn tracking(self, bodies: &[PassiveBody]) -> Result<Self, Problem> {
        let format_of = |(index, body): (usize, &PassiveBody)| {
            let refuse = |key: &str, remedy: &str| {
                Err(Problem::new(
                    key,
                    format!("the camera cannot tell {} from the floater", body.name),
                    remedy,
                ))
            };
            let key = format!("body[{index}].body");
            match (self.format.clone(), &body.body) {
                (PoseFormat::Framed, _) => {
                    refuse("camera.protocol", "use json, natnet or vicon, which name their bodies")
                }
                (PoseFormat::Json { body: None }, _) => {
                    refuse("camera.body", "give the floater's name in the stream")
                }
                (PoseFormat::Json { .. }, Some(tag)) => Ok(PoseFormat::Json { body: Some(json_tag(tag)) }),
                (PoseFormat::Natnet { version, server, .. }, Some(Body::Id(id))) => {
                    Ok(PoseFormat::Natnet { body: *id, version, server })
                }
                (PoseFormat::Vicon { .. }, Some(Body::Name(name))) => {
                    Ok(PoseFormat::Vicon { body: name.clone() })
                }
                (PoseFormat::Natnet { .. }, _) => refuse(&key, "give the body's streaming ID"),
                _ => refuse(&key, "give the body's name in the stream, in quotes"),
            }
        };
        let bodies = bodies.iter().enumerate().map(format_of).collect::<Result<_, _>>()?;
        Ok(Self { bodies, ..self })
    }
}

fn json_tag(body: &Body) -> String {
    match body {
        Body::Id(id) => id.to_string(),
        Body::Name(name) => name.clone(),
    }
}

fn natnet_format(camera: &Camera, body: i32) -> Result<PoseFormat, Problem> {
    let parse = |text: &String| {
        text.parse().ok().filter(|version: &Version| version.is_supported()).ok_or_else(|| {
            let what = format!("{text:?} is not a NatNet version from 3.0 to 4.x");
            Problem::new("camera.version", what, "give NatNet's version, not Motive's, or set camera.server")
        })
    };
    let version = camera.version.as_ref().map(parse).transpose()?;
    let server = camera.server.as_ref().map(|host| with_port(host, natnet::COMMAND_PORT));
    if version.is_none() && server.is_none() {
        return Err(missing("camera.server", "give Motive's address, or set camera.version"));
    }
    Ok(PoseFormat::Natnet { body, version, server })
}

/// A body's pose as a camera reports it, in the camera's own unit and axes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CameraPose {
    pub position: Vector3<f64>,
    /// Where the body's x axis points.
    pub heading: Vector3<f64>,
}

impl CameraPose {
    pub fn planar(x: f64, y: f64, yaw_rad: f64) -> Self {
        Self { position: Vector3::new(x, y, 0.0), heading: Vector3::new(yaw_rad.cos(), yaw_rad.sin(), 0.0) }
    }
}

/// The transform between a camera's frame and the bench's.
#[derive(Debug, Clone, PartialEq)]
pub struct CameraFrame {
    pub up: UpAxis,
    /// The orthogonal part of the transform: any mirroring, followed by the rotation.
    turn: Matrix2<f64>,
    metres_per_unit: f64,
    offset_m: Vec2,
}

impl CameraFrame {
    fn new(camera: &Camera) -> Self {
        let own_unit =
            if camera.protocol == Some(CameraProtocol::Vicon) { LengthUnit::Mm } else { LengthUnit::M };
        let mirror = Matrix2::new(1.0, 0.0, 0.0, if camera.mirror == Some(true) { -1.0 } else { 1.0 });
        Self {
            up: camera.up.unwrap_or_default(),
            turn: Rotation2::new(camera.rotation_deg.unwrap_or(0.0).to_radians()) * mirror,
            metres_per_unit: camera.unit.unwrap_or(own_unit).in_metres() * camera.scale.unwrap_or(1.0),
            offset_m: camera.offset_m.unwrap_or_default().into(),
        }
    }

    /// Converts a sighting to the bench frame. Returns `None` if the result is not finite.
    pub fn to_bench(&self, sighting: CameraPose) -> Option<Pose> {
        let flat = |vector: Vector3<f64>| match self.up {
            UpAxis::Y => self.turn * Vec2::new(vector.x, -vector.z),
            UpAxis::Z => self.turn * vector.xy(),
        };
        let position_m = flat(sighting.position) * self.metres_per_unit + self.offset_m;
        let heading = flat(sighting.heading);
        let pose = Pose { x_m: position_m.x, y_m: position_m.y, yaw_rad: heading.y.atan2(heading.x) };
        (position_m.norm() + pose.yaw_rad).is_finite().then_some(pose)
    }

    /// Whether the sighting suggests the wrong up axis: the body has turned about the other candidate axis,
    /// which a floater cannot do.
    pub fn contradicts_up(&self, sighting: CameraPose) -> bool {
        /// The sine of about 10°, which is more than any table tilts.
        const TIPPED: f64 = 0.17;
        let (y, z) = (sighting.heading.y.abs(), sighting.heading.z.abs());
        let (along_up, along_other) = if self.up == UpAxis::Y { (y, z) } else { (z, y) };
        along_up > TIPPED && along_other < along_up / 2.0
    }

    pub fn to_camera(&self, pose: Pose) -> CameraPose {
        let solid = |vector: Vec2| match (self.up, self.turn.transpose() * vector) {
            (UpAxis::Y, flat) => Vector3::new(flat.x, 0.0, -flat.y),
            (UpAxis::Z, flat) => flat.push(0.0),
        };
        CameraPose {
            position: solid((pose.position_m() - self.offset_m) / self.metres_per_unit),
            heading: solid(Vec2::new(pose.yaw_rad.cos(), pose.yaw_rad.sin())),
        }
    }
}
