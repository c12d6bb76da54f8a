//! tiptilt's framed protocol, for a sensor board of your own. `docs/sensor-board.md` specifies it.
//!
//! ```
//! use firmware_protocol::board::{self, Decoder, Frame, Message};
//!
//! let frame = Frame { sequence: 1, time_us: 12_500, message: Message::Counts(81_234) };
//! let mut buffer = [0; board::MAX_FRAME_BYTES];
//! let mut decoder = Decoder::new();
//! let wire = board::encode(&frame, &mut buffer)?;
//! assert_eq!(wire.iter().find_map(|&byte| decoder.push(byte)), Some(Ok(frame)));
//! # Ok::<(), firmware_protocol::Error>(())
//! ```

use crc::{CRC_32_ISO_HDLC, Crc};

use crate::Error;
use crate::bytes::{Reader, Writer};
use crate::delimited::Delimited;
use crate::load::{Reading, Unit};
use crate::pose::PlanarPose;

/// The length of the longest frame on the wire, including the zero byte at each end.
pub const MAX_FRAME_BYTES: usize = 64;

const VERSION: u8 = 1;
const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

const BOOT: u8 = 1;
const COUNTS: u8 = 2;
const NEWTONS: u8 = 3;
const OVERLOAD: u8 = 4;
const SENSOR_ERROR: u8 = 5;
const POSE: u8 = 6;
const POSE_LOST: u8 = 7;

/// One frame from a sensor board.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Frame {
    /// The sequence number: 0 at boot, and incremented in each frame of any kind. It wraps around.
    pub sequence: u16,
    /// When the sample was taken, on the board's clock. It wraps every 71.6 minutes.
    pub time_us: u32,
    /// The frame's contents.
    pub message: Message,
}

/// A message from a sensor board.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// The board has started, so its zero may have moved.
    Boot,
    /// A load, in ADC counts.
    Counts(i32),
    /// A load in newtons, positive in tension.
    Newtons(f32),
    /// The load is out of range.
    Overload,
    /// The load cell does not answer, or the board sent a load that is not finite.
    SensorError,
    /// A pose, sent in single precision. `None` when the body is lost.
    Pose(Option<PlanarPose>),
    /// A message kind from a later revision of the protocol. Skip it, but count its sequence number.
    Unknown,
}

impl Message {
    /// The load cell reading in this message, if any. A boot is a [`Reading::Banner`].
    pub fn load(self) -> Option<Reading> {
        match self {
            Self::Boot => Some(Reading::Banner),
            Self::Counts(counts) => Some(Reading::from_integer(counts.into(), Unit::Counts)),
            Self::Newtons(newtons) => Some(Reading::from_f32(newtons, Unit::Newton)),
            Self::Overload => Some(Reading::Overload),
            Self::SensorError => Some(Reading::InstrumentError),
            Self::Pose(_) | Self::Unknown => None,
        }
    }
}

/// Finds frames in a stream or in datagrams. After noise, it resynchronises on the next complete frame.
#[derive(Debug, Clone, Default)]
pub struct Decoder(Delimited<{ MAX_FRAME_BYTES - 2 }>);

impl Decoder {
    /// Creates an empty decoder.
    pub fn new() -> Self {
        Self::default()
    }

    /// Consumes one byte, and returns the frame that it completes, if any.
    pub fn push(&mut self, byte: u8) -> Option<Result<Frame, Error>> {
        match byte {
            0 => self.0.end().map(read_frame),
            _ => self.0.add(byte).err().map(Err),
        }
    }
}

fn read_frame(stuffed: &mut [u8]) -> Result<Frame, Error> {
    let length = cobs::decode_in_place(stuffed).map_err(|_| Error::Malformed)?;
    let (contents, crc) = stuffed.get(..length).and_then(<[u8]>::split_last_chunk).ok_or(Error::Truncated)?;
    if CRC.checksum(contents) != u32::from_le_bytes(*crc) {
        return Err(Error::Checksum);
    }
    let mut input = Reader(contents);
    if input.u8()? != VERSION {
        return Err(Error::UnsupportedVersion);
    }
    let (kind, sequence, time_us) = (input.u8()?, input.u16()?, input.u32()?);
    Ok(Frame { sequence, time_us, message: read_message(kind, input)? })
}

/// Decodes a payload. Trailing bytes are ignored, so that a later revision can add fields.
fn read_message(kind: u8, mut payload: Reader<'_>) -> Result<Message, Error> {
    Ok(match kind {
        BOOT => Message::Boot,
        COUNTS => Message::Counts(payload.i32()?),
        NEWTONS => match payload.f32()? {
            newtons if newtons.is_finite() => Message::Newtons(newtons),
            _ => Message::SensorError,
        },
        OVERLOAD => Message::Overload,
        SENSOR_ERROR => Message::SensorError,
        POSE => {
            let [x_m, y_m, yaw_rad] = [payload.f32()?, payload.f32()?, payload.f32()?].map(f64::from);
            Message::Pose(Some(PlanarPose { x_m, y_m, yaw_rad }).filter(PlanarPose::is_finite))
        }
        POSE_LOST => Message::Pose(None),
        _ => Message::Unknown,
    })
}

/// Encodes a frame for the wire. A buffer of [`MAX_FRAME_BYTES`] is always large enough.
pub fn encode<'o>(frame: &Frame, buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
    let single = |number: f64| (number as f32).to_le_bytes();
    let (kind, payload): (u8, &[[u8; 4]]) = match frame.message {
        Message::Boot => (BOOT, &[]),
        Message::Counts(counts) => (COUNTS, &[counts.to_le_bytes()]),
        Message::Newtons(newtons) => (NEWTONS, &[newtons.to_le_bytes()]),
        Message::Overload => (OVERLOAD, &[]),
        Message::SensorError => (SENSOR_ERROR, &[]),
        Message::Pose(Some(pose)) => (POSE, &[pose.x_m, pose.y_m, pose.yaw_rad].map(single)),
        Message::Pose(None) => (POSE_LOST, &[]),
        Message::Unknown => return Err(Error::Unrepresentable),
    };
    let mut plain = [0; MAX_FRAME_BYTES];
    let mut contents = Writer::new(&mut plain);
    contents.put([VERSION, kind]);
    contents.put(frame.sequence.to_le_bytes());
    contents.put(frame.time_us.to_le_bytes());
    contents.put(payload.as_flattened());
    let contents = contents.finish()?;

    let mut stuffed = [0; MAX_FRAME_BYTES];
    let mut stuffer = cobs::CobsEncoder::new(&mut stuffed);
    for part in [contents, &CRC.checksum(contents).to_le_bytes()] {
        stuffer.push(part).map_err(|_| Error::BufferTooSmall)?;
    }
    let length = stuffer.finalize();

    let mut out = Writer::new(buffer);
    out.put([0]);
    out.put(&stuffed[..length]);
    out.put([0]);
    out.finish()
}
