//! From a camera's bytes to sightings of the floater.

use firmware_protocol::board::{self, Message};
use firmware_protocol::lines::LineSplitter;
use firmware_protocol::pose::natnet::{self, Packet, Version};
use firmware_protocol::pose::{PlanarPose, json, vicon};
use nalgebra::{Quaternion, Rotation3, UnitQuaternion, Vector3};

use crate::plants::hardware::health::quote;
use crate::plants::hardware::plan::{PoseFormat, Sighting};

const MAX_BODIES_LISTED: usize = 8;

pub struct Frame {
    pub number: u64,
    /// How many bits the number has before it wraps.
    pub bits: u32,
    /// Or why the floater is not seen.
    pub sighting: Result<Sighting, String>,
}

/// A frame, or what was wrong with the input and what to try.
pub type Decoded = Result<Frame, String>;

pub struct FrameDecoder {
    format: PoseFormat,
    lines: LineSplitter,
    board: board::Decoder,
    /// What the NatNet server said, which outranks the setting.
    pub server_version: Option<Version>,
    /// A Vicon frame can take several datagrams. This is the latest, and why it lacks the floater so far.
    vicon: Option<(u32, Option<String>)>,
}

impl FrameDecoder {
    pub fn new(format: PoseFormat) -> Self {
        Self {
            format,
            lines: LineSplitter::new(),
            board: board::Decoder::new(),
            server_version: None,
            vicon: None,
        }
    }

    pub fn decode(&mut self, bytes: &[u8], is_datagram: bool) -> Vec<Decoded> {
        match self.format.clone() {
            PoseFormat::Json if is_datagram && json::decode(bytes).is_ok() => vec![read_json(bytes)],
            PoseFormat::Json => (bytes.iter().copied().chain(is_datagram.then_some(b'\n')))
                .filter_map(|byte| {
                    self.lines.push(byte).map(|line| line.map_err(describe).and_then(read_json))
                })
                .collect(),
            PoseFormat::Framed => {
                let frames = bytes.iter().filter_map(|&byte| self.board.push(byte));
                frames.filter_map(|frame| frame.map(read_board).map_err(describe).transpose()).collect()
            }
            PoseFormat::Natnet { body, version, .. } => {
                self.read_natnet(bytes, body, version).transpose().into_iter().collect()
            }
            PoseFormat::Vicon { body } => self.read_vicon(bytes, &body).transpose().into_iter().collect(),
        }
    }

    fn read_natnet(
        &mut self,
        datagram: &[u8],
        id: i32,
        stated: Option<Version>,
    ) -> Result<Option<Frame>, String> {
        let payload = match natnet::decode(datagram)
            .map_err(|error| not_a("NatNet packet", datagram, error))?
        {
            Packet::Frame(payload) => payload,
            Packet::ServerInfo(info) => {
                self.server_version = Some(info.version);
                return match info.version.is_supported() {
                    true => Ok(None),
                    false => {
                        Err(format!("the server speaks NatNet {}; only 3.0 to 4.x are read", info.version))
                    }
                };
            }
            _ => return Ok(None),
        };
        let unknown = "frames arrive, but the server has not told its version; check camera.server, or set camera.version";
        let version = self.server_version.or(stated).ok_or(unknown)?;
        let frame = (payload.decode(version)).map_err(|error| {
            format!("a frame does not read as NatNet {version}: {error}; check camera.version")
        })?;
        let sighting = match frame.bodies().find(|body| body.id == id) {
            None => Err(absent(id, frame.bodies().map(|body| body.id.to_string()))),
            Some(body) => body.pose.ok_or_else(hidden).map(|pose| {
                let [x, y, z, w] = pose.quaternion_xyzw.map(f64::from);
                let rotation = UnitQuaternion::new_normalize(Quaternion::new(w, x, y, z));
                Sighting { position: pose.position_m.map(f64::from).into(), heading: rotation * Vector3::x() }
            }),
        };
        Ok(Some(Frame { number: frame.number.into(), bits: 32, sighting }))
    }

    fn read_vicon(&mut self, datagram: &[u8], name: &str) -> Result<Option<Frame>, String> {
        let frame = vicon::decode(datagram).map_err(|error| not_a("Vicon frame", datagram, error))?;
        if let Some(object) = frame.objects().find(|object| object.name == name.as_bytes()) {
            self.vicon = Some((frame.number, None));
            let sighting = object.pose.ok_or_else(hidden).map(|pose| {
                let [a, b, c] = pose.euler_xyz_rad;
                let rotation = Rotation3::new(Vector3::x() * a)
                    * Rotation3::new(Vector3::y() * b)
                    * Rotation3::new(Vector3::z() * c);
                Sighting { position: pose.position_mm.into(), heading: rotation * Vector3::x() }
            });
            return Ok(Some(Frame { number: frame.number.into(), bits: 32, sighting }));
        }
        if self.vicon.as_ref().is_some_and(|(number, _)| *number == frame.number) {
            return Ok(None);
        }
        let why = absent(format_args!("{name:?}"), frame.objects().map(|object| quote(object.name)));
        let finished = self.vicon.replace((frame.number, Some(why)));
        Ok(finished
            .and_then(|(number, why)| Some(Frame { number: number.into(), bits: 32, sighting: Err(why?) })))
    }
}

fn read_json(text: &[u8]) -> Decoded {
    let frame =
        json::decode(text).map_err(|error| not_a("JSON pose with frame, x, y and yaw", text, error))?;
    Ok(Frame { number: frame.number, bits: 64, sighting: planar(frame.pose) })
}

fn read_board(frame: board::Frame) -> Option<Frame> {
    let Message::Pose(pose) = frame.message else { return None };
    Some(Frame { number: frame.sequence.into(), bits: 16, sighting: planar(pose) })
}

fn planar(pose: Option<PlanarPose>) -> Result<Sighting, String> {
    pose.map(|pose| Sighting::planar(pose.x_m, pose.y_m, pose.yaw_rad)).ok_or_else(hidden)
}

fn hidden() -> String {
    "frames arrive, but the floater is not tracked; check that its markers are in view".to_owned()
}

fn absent(wanted: impl std::fmt::Display, present: impl Iterator<Item = String>) -> String {
    let present: Vec<_> = present.take(MAX_BODIES_LISTED).collect();
    format!("frames arrive with the bodies [{}], but not {wanted}; check camera.body", present.join(", "))
}

fn describe(error: firmware_protocol::Error) -> String {
    format!("{error}; check camera.protocol, and on a serial port the baud rate")
}

fn not_a(what: &str, bytes: &[u8], error: firmware_protocol::Error) -> String {
    format!("{} is not a {what}: {}", quote(bytes), describe(error))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn vicon_datagram(number: u32, name: &str, position_mm: [f64; 3]) -> Vec<u8> {
        let pose = Some(vicon::Pose { position_mm, euler_xyz_rad: [0.0; 3] });
        vicon::encode(number, &[vicon::Object { name: name.as_bytes(), pose }], &mut [0; 128])
            .unwrap()
            .to_vec()
    }

    #[test]
    fn a_vicon_object_is_lost_only_if_its_whole_frame_lacks_it() {
        let mut decoder = FrameDecoder::new(PoseFormat::Vicon { body: "floater".to_owned() });
        let datagrams =
            [(1, "wand", 1.0), (1, "floater", 1.0), (1, "wand", 1.0), (2, "wand", 1.0), (3, "wand", 1.0)];
        let frames: Vec<_> = (datagrams.into_iter().chain([(3, "floater", 0.0)]))
            .flat_map(|(number, name, at_mm)| decoder.decode(&vicon_datagram(number, name, [at_mm; 3]), true))
            .map(|frame| frame.map(|frame| (frame.number, frame.sighting.is_ok())).unwrap())
            .collect();
        assert_eq!(frames, [(1, true), (2, false), (3, false)], "all zeros is lost, not at the origin");
    }

    #[test]
    fn a_quaternion_and_its_negative_point_the_same_way() {
        let version = "3.0".parse().unwrap();
        let mut decoder =
            FrameDecoder::new(PoseFormat::Natnet { body: 2, version: Some(version), server: None });
        for sign in [1.0, -1.0] {
            // 60° about z.
            let pose = natnet::Pose {
                position_m: [1.0; 3],
                quaternion_xyzw: [0.0, 0.0, 0.5 * sign, 0.866_025_4 * sign],
            };
            let mut buffer = [0; 256];
            let datagram =
                natnet::encode_frame(version, 1, &[natnet::Body { id: 2, pose: Some(pose) }], &mut buffer);
            let heading =
                decoder.decode(datagram.unwrap(), true).remove(0).unwrap().sighting.unwrap().heading;
            assert!((heading - Vector3::new(0.5, 0.866_025_4, 0.0)).norm() < 1e-6);
        }
    }
}
