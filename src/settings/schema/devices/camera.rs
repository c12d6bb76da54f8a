//! The pose sensor.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use super::SerialLine;
use crate::settings::CameraModel;

/// The pose sensor. Without a `protocol`, it is only modelled, and no real device is read.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Camera {
    #[serde(flatten)]
    pub model: CameraModel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub protocol: Option<CameraProtocol>,
    /// The local UDP address that frames are sent to, such as `0.0.0.0:1511`. With `multicast`, its
    /// host part picks the network interface.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listen: Option<String>,
    #[serde(flatten)]
    pub serial: SerialLine,
    /// The multicast group to join, such as Motive's `239.255.42.99`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub multicast: Option<String>,
    /// The NatNet server, which is asked for its version and its frames. Its default port is 1510.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// The NatNet version, such as `4.1`, for when there is no server to ask.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The floater's identity in the stream: a rigid body's id in NatNet, an object's name in Vicon, or the
    /// `body` of a JSON pose.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
    /// The unit of the positions that the camera sends. The default is the protocol's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<LengthUnit>,
    /// The camera's vertical axis. The default is z, but Motive streams with y up unless it is told
    /// otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub up: Option<UpAxis>,
    /// Negates the camera's y. Positions are mirrored, scaled, rotated and offset, in that order.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mirror: Option<bool>,
    /// The scale factor: bench metres per camera metre.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1e-6, max = 1e6))]
    pub scale: Option<f64>,
    /// The angle from the bench's x axis to the camera's, anticlockwise when seen from above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = -360, max = 360))]
    pub rotation_deg: Option<f64>,
    /// The camera's origin, in the bench frame.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(inner(range(min = -1000, max = 1000)))]
    pub offset_m: Option<[f64; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum CameraProtocol {
    /// One JSON object per datagram or line.
    Json,
    /// OptiTrack NatNet 3.0 to 4.x.
    Natnet,
    /// Vicon's UDP object stream.
    Vicon,
    /// The binary frames of a lab's own sensor board.
    Framed,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Body {
    Id(i32),
    Name(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LengthUnit {
    M,
    Cm,
    Mm,
    In,
}

impl LengthUnit {
    pub fn in_metres(self) -> f64 {
        match self {
            Self::M => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::In => 0.0254,
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UpAxis {
    Y,
    #[default]
    Z,
}
