//! OptiTrack NatNet, 3.0 to 4.x.
//!
//! A client sends [`CONNECT`] to the server's [`COMMAND_PORT`], and learns the [`Version`] from the
//! [`ServerInfo`] that comes back. Frames do not carry it, and their layout depends on it. A multicast server
//! sends frames to its group. A unicast one sends them to the socket that connected, which should send
//! [`KEEP_ALIVE`] every second.
//!
//! ```
//! use firmware_protocol::pose::natnet::{self, Body, Packet, Version};
//!
//! let version: Version = "4.1".parse()?;
//! let mut buffer = [0; 256];
//! let datagram = natnet::encode_frame(version, 7, &[Body { id: 2, pose: None }], &mut buffer)?;
//!
//! let Packet::Frame(payload) = natnet::decode(datagram)? else { unreachable!() };
//! let frame = payload.decode(version)?;
//! assert_eq!(frame.bodies().find(|body| body.id == 2).and_then(|body| body.pose), None);
//! # Ok::<(), firmware_protocol::Error>(())
//! ```

mod frame;
mod version;

use core::net::Ipv4Addr;

pub use frame::{Body, Frame, FramePayload, Pose, encode_frame};
pub use version::Version;

use crate::Error;
use crate::bytes::{Reader, Writer};

/// Where a server listens by default.
pub const COMMAND_PORT: u16 = 1510;
/// Where a multicast server sends frames by default.
pub const DATA_PORT: u16 = 1511;
/// The default multicast group.
pub const MULTICAST_GROUP: Ipv4Addr = Ipv4Addr::new(239, 255, 42, 99);

/// The datagram that asks for [`ServerInfo`]. It names no version, so the server keeps to its own.
///
/// Some servers ignore one that is too short to hold a name of 256 bytes and two versions.
pub const CONNECT: &[u8] = &{
    const PAYLOAD_BYTES: usize = 271;
    let mut datagram = [0; 4 + PAYLOAD_BYTES];
    [datagram[2], datagram[3]] = (PAYLOAD_BYTES as u16).to_le_bytes();
    [datagram[4], datagram[5], datagram[6], datagram[7]] = *b"Ping";
    datagram
};
/// The datagram that keeps a unicast stream alive.
pub const KEEP_ALIVE: &[u8] = b"\x0a\x00\x00\x00";

const CONNECT_ID: u16 = 0;
const SERVER_INFO_ID: u16 = 1;
const FRAME_ID: u16 = 7;
const KEEP_ALIVE_ID: u16 = 10;

/// The size of the program's name and version, which come before the protocol's version.
const PROGRAM_BYTES: usize = 260;
const SERVER_INFO_BYTES: u16 = 279;

/// One datagram.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Packet<'a> {
    /// A client asks for [`ServerInfo`].
    Connect,
    /// A client's keep-alive message.
    KeepAlive,
    /// The answer to [`CONNECT`].
    ServerInfo(ServerInfo),
    /// A frame of motion capture.
    Frame(FramePayload<'a>),
    /// A message that tracking does not need.
    Other,
}

/// A server's description of itself.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ServerInfo {
    /// The protocol's version, which sets the layout of frames. It may not be
    /// [supported](Version::is_supported).
    pub version: Version,
    /// Its data port.
    pub data_port: u16,
    /// The group that it sends frames to, or `None` for unicast.
    pub multicast_group: Option<Ipv4Addr>,
}

/// Reads a datagram, in either direction.
pub fn decode(datagram: &[u8]) -> Result<Packet<'_>, Error> {
    let mut input = Reader(datagram);
    let (id, length) = (input.u16()?, input.u16()?);
    let payload = input.take(length.into())?;
    Ok(match id {
        CONNECT_ID => Packet::Connect,
        KEEP_ALIVE_ID => Packet::KeepAlive,
        SERVER_INFO_ID => Packet::ServerInfo(read_server_info(Reader(payload))?),
        FRAME_ID => Packet::Frame(FramePayload(payload)),
        _ => Packet::Other,
    })
}

fn read_server_info(mut input: Reader<'_>) -> Result<ServerInfo, Error> {
    input.take(PROGRAM_BYTES)?;
    let [major, minor, _build, _revision] = input.array()?;
    let version = Version { major, minor };
    // Servers before 3.0 send no more. Their version is still needed for the error message.
    if input.0.is_empty() {
        return Ok(ServerInfo { version, data_port: DATA_PORT, multicast_group: None });
    }
    let _clock_hz: [u8; 8] = input.array()?;
    let (data_port, multicast, group) = (input.u16()?, input.u8()? != 0, input.array::<4>()?);
    Ok(ServerInfo { version, data_port, multicast_group: multicast.then_some(group.into()) })
}

/// Writes a server's reply to [`CONNECT`], which is 283 bytes long.
pub fn encode_server_info<'o>(info: &ServerInfo, buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
    const NAME: &str = "tiptilt";
    const CLOCK_HZ: u64 = 1_000_000;
    let mut out = Writer::new(buffer);
    out.put(SERVER_INFO_ID.to_le_bytes());
    out.put(SERVER_INFO_BYTES.to_le_bytes());
    out.put(NAME);
    out.zeros(PROGRAM_BYTES - NAME.len());
    out.put([info.version.major, info.version.minor, 0, 0]);
    out.put(CLOCK_HZ.to_le_bytes());
    out.put(info.data_port.to_le_bytes());
    out.put([info.multicast_group.is_some().into()]);
    out.put(info.multicast_group.unwrap_or(Ipv4Addr::UNSPECIFIED).octets());
    out.finish()
}
