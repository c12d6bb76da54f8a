//! Decodes a camera's bytes into sightings of a body.

use firmware_protocol::board::{self, Message};
use firmware_protocol::lines::LineSplitter;
use firmware_protocol::pose::natnet::{self, Packet, ServerInfo, Version};
use firmware_protocol::pose::{PlanarPose, json, vicon};
use nalgebra::{Quaternion, Rotation3, UnitQuaternion, Vector3};

use super::error::{FrameError, Unseen};
use crate::plants::hardware::health::quote;
use crate::plants::hardware::plan::{CameraPose, PoseFormat};

const MAX_BODIES_LISTED: usize = 8;
/// A body has left a JSON stream once it is missing from this many consecutive objects.
const BODY_GONE_AFTER: u32 = 16;

pub struct Frame {
    pub number: u64,
    /// The width of the frame number in bits, after which it wraps.
    pub bits: u32,
    /// When the frame was captured, on the sender's clock.
    pub time_s: Option<f64>,
    pub sighting: Result<CameraPose, Unseen>,
    /// Whether the pose is all zeros, which means the origin for some senders and a hidden body for others.
    pub is_all_zero: bool,
}

impl Frame {
    fn new(number: impl Into<u64>, bits: u32, sighting: Result<CameraPose, Unseen>) -> Self {
        Self { number: number.into(), bits, time_s: None, sighting, is_all_zero: false }
    }
}

pub type Decoded = Result<Frame, FrameError>;

pub struct FrameDecoder {
    format: PoseFormat,
    lines: LineSplitter,
    board: board::Decoder,
    /// The NatNet server's description of itself, which takes precedence over the settings.
    pub server: Option<ServerInfo>,
    /// The latest Vicon frame's number, and why the floater is missing from it so far. One frame can span
    /// several datagrams.
    vicon: Option<(u32, Option<Unseen>)>,
    /// The bodies in a JSON stream, each with the number of objects received since it was last seen.
    bodies: Vec<(String, u32)>,
    last_json: Option<json::Tagged>,
}

impl FrameDecoder {
    pub fn new(format: PoseFormat) -> Self {
        Self {
            format,
            lines: LineSplitter::new(),
            board: board::Decoder::new(),
            server: None,
            vicon: None,
            bodies: Vec::new(),
            last_json: None,
        }
    }

    pub fn decode(&mut self, bytes: &[u8], is_datagram: bool) -> Vec<Decoded> {
        match self.format.clone() {
            PoseFormat::Json { body } => {
                let objects = match json::decode_tagged(bytes) {
                    Ok(object) if is_datagram => vec![Ok(object)],
                    _ => (bytes.iter().copied().chain(is_datagram.then_some(b'\n')))
                        .filter_map(|byte| {
                            Some(self.lines.push(byte)?.map_err(FrameError::Stream).and_then(read_json))
                        })
                        .collect(),
                };
                let frames = objects.into_iter().map(|object| Ok(self.pick_body(object?, body.as_deref())));
                frames.filter_map(Result::transpose).collect()
            }
            PoseFormat::Framed => {
                let frames = bytes.iter().filter_map(|&byte| self.board.push(byte));
                frames
                    .filter_map(|frame| frame.map(read_board).map_err(FrameError::Stream).transpose())
                    .collect()
            }
            PoseFormat::Natnet { body, version, .. } => {
                self.read_natnet(bytes, body, version).transpose().into_iter().collect()
            }
            PoseFormat::Vicon { body } => self.read_vicon(bytes, &body).transpose().into_iter().collect(),
        }
    }

    /// The frame in a JSON object, or `None` if the object describes another body.
    fn pick_body(&mut self, object: json::Tagged, wanted: Option<&str>) -> Option<Frame> {
        // An `id` may just count messages, so it identifies a body only if one is configured or two objects
        // share a frame.
        let shares_frame = |last: &json::Tagged| last.frame.number == object.frame.number;
        let sibling = self.last_json.replace(object.clone()).filter(shares_frame);
        let alias = object.alias.filter(|_| wanted.is_some() || sibling.is_some());
        let tag = object.body.or(alias);
        self.bodies.iter_mut().for_each(|(_, age)| *age += 1);
        for tag in sibling.and_then(|sibling| sibling.body.or(sibling.alias)).into_iter().chain(tag) {
            self.bodies.retain(|(known, _)| known != tag.as_str());
            self.bodies.push((tag.to_string(), 0));
        }
        self.bodies.retain(|(_, age)| *age < BODY_GONE_AFTER);
        let mut present: Vec<_> = self.bodies.iter().map(|(name, _)| format!("{name:?}")).collect();
        present.sort();

        let sighting = match wanted {
            None if present.len() > 1 => Err(Unseen::Ambiguous(present)),
            Some(wanted) if tag.as_deref() != Some(wanted) => {
                let is_in_stream = self.bodies.iter().any(|(name, _)| name == wanted);
                if is_in_stream {
                    return None;
                }
                Err(absent(format_args!("{wanted:?}"), present.into_iter()))
            }
            _ if object.is_all_zero => Ok(CameraPose::planar(0.0, 0.0, 0.0)),
            _ => planar(object.frame.pose),
        };
        let (time_s, is_all_zero) = (object.frame.time_s, object.is_all_zero);
        Some(Frame { time_s, is_all_zero, ..Frame::new(object.frame.number, 64, sighting) })
    }

    fn read_natnet(
        &mut self,
        datagram: &[u8],
        id: i32,
        stated: Option<Version>,
    ) -> Result<Option<Frame>, FrameError> {
        let payload =
            match natnet::decode(datagram).map_err(|error| not_a("NatNet packet", datagram, error))? {
                Packet::Frame(payload) => payload,
                Packet::ServerInfo(info) => {
                    self.server = Some(info);
                    return info
                        .version
                        .is_supported()
                        .then_some(None)
                        .ok_or(FrameError::UnsupportedVersion(info.version));
                }
                _ => return Ok(None),
            };
        let version = self.server.map(|info| info.version).or(stated).ok_or(FrameError::UnknownVersion)?;
        let frame = payload.decode(version).map_err(|error| FrameError::WrongVersion(version, error))?;
        let sighting = match frame.bodies().find(|body| body.id == id) {
            _ if frame.is_recorded => Err(Unseen::Recorded),
            None => Err(absent(id, frame.bodies().map(|body| body.id.to_string()))),
            Some(body) => body.pose.ok_or(Unseen::Hidden).map(|pose| {
                let [x, y, z, w] = pose.quaternion_xyzw.map(f64::from);
                let rotation = UnitQuaternion::new_normalize(Quaternion::new(w, x, y, z));
                CameraPose {
                    position: pose.position_m.map(f64::from).into(),
                    heading: rotation * Vector3::x(),
                }
            }),
        };
        Ok(Some(Frame { time_s: frame.time_s, ..Frame::new(frame.number, 32, sighting) }))
    }

    fn read_vicon(&mut self, datagram: &[u8], name: &str) -> Result<Option<Frame>, FrameError> {
        let frame = vicon::decode(datagram).map_err(|error| not_a("Vicon frame", datagram, error))?;
        if let Some(object) = frame.objects().find(|object| object.name == name.as_bytes()) {
            self.vicon = Some((frame.number, None));
            let sighting = object.pose.ok_or(Unseen::Hidden).map(|pose| {
                let [a, b, c] = pose.euler_xyz_rad;
                let rotation = Rotation3::new(Vector3::x() * a)
                    * Rotation3::new(Vector3::y() * b)
                    * Rotation3::new(Vector3::z() * c);
                CameraPose { position: pose.position_mm.into(), heading: rotation * Vector3::x() }
            });
            return Ok(Some(Frame::new(frame.number, 32, sighting)));
        }
        if self.vicon.as_ref().is_some_and(|(number, _)| *number == frame.number) {
            return Ok(None);
        }
        let why = absent(format_args!("{name:?}"), frame.objects().map(|object| quote(object.name)));
        let finished = self.vicon.replace((frame.number, Some(why)));
        Ok(finished.and_then(|(number, why)| Some(Frame::new(number, 32, Err(why?)))))
    }
}

fn read_json(text: &[u8]) -> Result<json::Tagged, FrameError> {
    json::decode_tagged(text).map_err(|error| not_a("JSON pose with frame, x, y and yaw", text, error))
}

fn read_board(frame: board::Frame) -> Option<Frame> {
    let Message::Pose(pose) = frame.message else { return None };
    Some(Frame {
        time_s: Some(f64::from(frame.time_us) / 1e6),
        ..Frame::new(frame.sequence, 16, planar(pose))
    })
}

fn planar(pose: Option<PlanarPose>) -> Result<CameraPose, Unseen> {
    pose.map(|pose| CameraPose::planar(pose.x_m, pose.y_m, pose.yaw_rad)).ok_or(Unseen::Hidden)
}

fn absent(wanted: impl std::fmt::Display, present: impl Iterator<Item = String>) -> Unseen {
    Unseen::Absent { wanted: wanted.to_string(), present: present.take(MAX_BODIES_LISTED).collect() }
}

fn not_a(what: &'static str, bytes: &[u8], error: firmware_protocol::Error) -> FrameError {
    FrameError::Unreadable { what, bytes: quote(bytes), error }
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
    fn one_body_is_picked_from_a_json_stream_or_the_choice_is_asked_for() {
        let last_frame = |body: Option<&str>, tags: [&str; 2]| {
            let mut decoder = FrameDecoder::new(PoseFormat::Json { body: body.map(str::to_owned) });
            let objects =
                (0..6).map(|at| format!(r#"{{"frame":{},{},"x":{at},"y":1,"yaw":0}}"#, at / 2, tags[at % 2]));
            let frame = objects.flat_map(|object| decoder.decode(object.as_bytes(), true)).last();
            frame
                .unwrap()
                .unwrap()
                .sighting
                .map(|sighting| sighting.position.x)
                .map_err(|why| why.to_string())
        };
        assert_eq!(last_frame(Some("banana"), [r#""body":"banana""#, r#""body":"wand""#]), Ok(4.0));
        assert_eq!(last_frame(Some("7"), [r#""id":3"#, r#""id":7"#]), Ok(5.0));
        for tags in [[r#""body":3"#, r#""body":7"#], [r#""name":"3""#, r#""name":"7""#]] {
            assert!(last_frame(None, tags).unwrap_err().contains(r#"several bodies, ["3", "7"]"#));
            assert!(last_frame(Some("8"), tags).unwrap_err().contains(r#"["3", "7"], but not "8""#));
        }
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
