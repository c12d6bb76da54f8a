//! The emulated camera, which speaks each of the pose protocols.

use std::collections::VecDeque;
use std::io;
use std::net::UdpSocket;

use firmware_protocol::pose::natnet::{self, Packet, ServerInfo, Version};
use firmware_protocol::pose::{PlanarPose, json, vicon};
use firmware_protocol::{Error, board};
use nalgebra::{UnitQuaternion, Vector3};

use super::ports::SensorPort;
use crate::plants::hardware::plan::{CameraPlan, CameraPose, PoseFormat};
use crate::plants::twin::Injections;
use crate::settings::UpAxis;
use crate::signals::{Device, InjectionKind, Pose, Readings};

const NEWEST_NATNET: Version = Version { major: 4, minor: 4 };
/// A NatNet client is dropped if it is silent for longer than this.
const CLIENT_TIMEOUT_S: f64 = 3.0;

pub struct EmulatedCamera {
    plan: CameraPlan,
    wire: SensorPort,
    number: u32,
    /// The messages of the latest frame.
    messages: Vec<Vec<u8>>,
    /// Messages with the times at which they are due.
    delayed: VecDeque<(f64, Vec<u8>)>,
    client_heard_s: f64,
}

impl EmulatedCamera {
    pub fn open(plan: &CameraPlan, socket: UdpSocket) -> io::Result<Self> {
        let wire = SensorPort::open(&plan.source, socket)?;
        Ok(Self {
            plan: plan.clone(),
            wire,
            number: 0,
            messages: Vec::new(),
            delayed: VecDeque::new(),
            client_heard_s: f64::MIN,
        })
    }

    pub fn step(&mut self, now_s: f64, readings: &Readings, injections: &Injections) {
        self.wire.set_plugged(!injections.has(InjectionKind::Unplug, Device::Camera));
        if readings.pose.is_some() {
            self.expose(now_s, readings, injections);
        }
        while let Some((_, message)) = self.delayed.pop_front_if(|(due_s, _)| *due_s <= now_s) {
            self.wire.send(Device::Camera, &message, injections);
        }
    }

    fn expose(&mut self, now_s: f64, readings: &Readings, injections: &Injections) {
        self.serve_natnet(now_s, injections);
        if !injections.has(InjectionKind::Repeat, Device::Camera) {
            self.number = self.number.wrapping_add(1);
            let poses = [readings.pose].into_iter().chain(readings.bodies).map(|sample| sample?.value);
            self.messages = self.encode(now_s, poses).unwrap_or_default();
        }
        let delay_s = injections.amount(InjectionKind::Delay, Device::Camera).unwrap_or(0.0);
        self.delayed.extend(self.messages.iter().map(|message| (now_s + delay_s, message.clone())));
    }

    /// Answers NatNet requests. A unicast server streams only to a client that has connected and keeps
    /// sending keep-alives.
    fn serve_natnet(&mut self, now_s: f64, injections: &Injections) {
        let (PoseFormat::Natnet { server: Some(_), version, .. }, SensorPort::Udp { socket, to }) =
            (&self.plan.format, &mut self.wire)
        else {
            return;
        };
        let mut buffer = [0; 512];
        while let Ok((length, client)) = socket.recv_from(&mut buffer) {
            match natnet::decode(&buffer[..length]) {
                _ if injections.cuts_off(Device::Camera) => {}
                Ok(Packet::Connect) => {
                    let version = version.unwrap_or(NEWEST_NATNET);
                    let info = ServerInfo { version, data_port: client.port(), multicast_group: None };
                    let _ = socket
                        .send_to(natnet::encode_server_info(&info, &mut buffer).unwrap_or_default(), client);
                    (*to, self.client_heard_s) = (Some(client), now_s);
                }
                Ok(Packet::KeepAlive) => self.client_heard_s = now_s,
                _ => {}
            }
        }
        to.take_if(|_| now_s - self.client_heard_s > CLIENT_TIMEOUT_S);
    }

    /// Encodes one frame of the floater and the other bodies. JSON takes one message per body; NatNet and
    /// Vicon take one for all.
    fn encode(&self, now_s: f64, poses: impl Iterator<Item = Option<Pose>>) -> Result<Vec<Vec<u8>>, Error> {
        let planar = |sighting: Option<CameraPose>| {
            sighting.map(|CameraPose { position, heading }| PlanarPose {
                x_m: position.x,
                y_m: position.y,
                yaw_rad: heading.y.atan2(heading.x),
            })
        };
        let turn_rad = |CameraPose { heading, .. }| match self.plan.frame.up {
            UpAxis::Y => Vector3::y() * (-heading.z).atan2(heading.x),
            UpAxis::Z => Vector3::z() * heading.y.atan2(heading.x),
        };
        let buffer = &mut [0; 1024];
        let (mut messages, mut rigid_bodies, mut objects) = (Vec::new(), Vec::new(), Vec::new());
        for (format, pose) in [&self.plan.format].into_iter().chain(&self.plan.bodies).zip(poses) {
            let sighting = pose.map(|pose| self.plan.frame.to_camera(pose));
            match format {
                PoseFormat::Json { body } => {
                    let frame = json::Frame {
                        number: self.number.into(),
                        time_s: Some(now_s),
                        pose: planar(sighting),
                    };
                    let mut text = json::encode(&frame, buffer)?.to_vec();
                    if let Some(body) = body {
                        text.splice(1..1, format!(r#""body":{},"#, serde_json::json!(body)).into_bytes());
                    }
                    messages.push(text);
                }
                PoseFormat::Framed => {
                    let (sequence, time_us) = (self.number as u16, (now_s * 1e6) as u64 as u32);
                    let frame =
                        board::Frame { sequence, time_us, message: board::Message::Pose(planar(sighting)) };
                    messages.push(board::encode(&frame, buffer)?.to_vec());
                }
                PoseFormat::Natnet { body, .. } => {
                    let pose = sighting.map(|sighting| natnet::Pose {
                        position_m: sighting.position.cast().into(),
                        quaternion_xyzw: UnitQuaternion::new(turn_rad(sighting)).coords.cast().into(),
                    });
                    rigid_bodies.push(natnet::Body { id: *body, pose });
                }
                PoseFormat::Vicon { body } => {
                    // Raise the body above the table. Otherwise one at the origin would be all zeros, which
                    // means lost.
                    let height = if self.plan.frame.up == UpAxis::Y { Vector3::y() } else { Vector3::z() };
                    let pose = sighting.map(|sighting| vicon::Pose {
                        position_mm: (sighting.position + height).into(),
                        euler_xyz_rad: turn_rad(sighting).into(),
                    });
                    objects.push(vicon::Object { name: body.as_bytes(), pose });
                }
            }
        }
        match &self.plan.format {
            PoseFormat::Natnet { version, .. } => {
                let version = version.unwrap_or(NEWEST_NATNET);
                messages.push(natnet::encode_frame(version, self.number, &rigid_bodies, buffer)?.to_vec());
            }
            PoseFormat::Vicon { .. } => messages.push(vicon::encode(self.number, &objects, buffer)?.to_vec()),
            PoseFormat::Json { .. } | PoseFormat::Framed => {}
        }
        Ok(messages)
    }
}
