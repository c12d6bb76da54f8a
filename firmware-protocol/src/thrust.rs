//! The datagrams that fire a floater's thrusters. `docs/thrusters.md` specifies them.
//!
//! A pulse says how long it lasts, so a controller that dies leaves nothing firing.
//!
//! ```
//! use firmware_protocol::thrust::{self, Message, Pulse, Thrusters};
//!
//! let pulse = Pulse { sequence: 1, duration_ms: 100, force_n: [0.05, 0.0], torque_n_m: 0.0 };
//! let mut buffer = [0; thrust::MAX_DATAGRAM_BYTES];
//! let datagram = thrust::encode(&Message::Pulse(pulse), &mut buffer)?;
//!
//! let mut thrusters = Thrusters::default();
//! assert_eq!(thrusters.receive(datagram, 5_000), Some(Message::Acknowledge { sequence: 1 }));
//! assert_eq!(thrusters.firing(5_099), Some(pulse));
//! assert_eq!(thrusters.firing(5_100), None);
//! # Ok::<(), firmware_protocol::Error>(())
//! ```

use crc::{CRC_32_ISO_HDLC, Crc};

use crate::Error;
use crate::bytes::{Reader, Writer};

/// The length of a pulse, which is the longer of the two messages.
pub const MAX_DATAGRAM_BYTES: usize = 26;
/// The maximum duration of a pulse.
pub const MAX_DURATION_MS: u16 = 500;

const MAGIC: [u8; 2] = *b"TT";
const VERSION: u8 = 1;
const PULSE: u8 = 1;
const ACKNOWLEDGE: u8 = 2;
const CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// A force and a torque to apply until the next pulse arrives or this one expires.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pulse {
    /// The sequence number, incremented in each pulse. It wraps around.
    pub sequence: u32,
    /// How long the pulse lasts from its arrival, at most [`MAX_DURATION_MS`].
    pub duration_ms: u16,
    /// The force along the floater's own x and y axes.
    pub force_n: [f32; 2],
    /// The torque, anticlockwise as seen from above.
    pub torque_n_m: f32,
}

impl Pulse {
    fn is_valid(&self) -> bool {
        let [x_n, y_n] = self.force_n;
        self.duration_ms <= MAX_DURATION_MS
            && [x_n, y_n, self.torque_n_m].iter().all(|value| value.is_finite())
    }
}

/// One datagram.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Message {
    /// A pulse, sent to the floater.
    Pulse(Pulse),
    /// The floater's reply, sent to the address that the pulse came from.
    Acknowledge {
        /// The sequence number of the accepted pulse.
        sequence: u32,
    },
}

/// Reads one datagram.
pub fn decode(datagram: &[u8]) -> Result<Message, Error> {
    let (contents, crc) = datagram.split_last_chunk().ok_or(Error::Truncated)?;
    if CRC.checksum(contents) != u32::from_le_bytes(*crc) {
        return Err(Error::Checksum);
    }
    let mut input = Reader(contents);
    if input.array()? != MAGIC {
        return Err(Error::Malformed);
    }
    if input.u8()? != VERSION {
        return Err(Error::UnsupportedVersion);
    }
    let message = match (input.u8()?, input.u32()?) {
        (PULSE, sequence) => {
            let (duration_ms, force_n) = (input.u16()?, [input.f32()?, input.f32()?]);
            let pulse = Pulse { sequence, duration_ms, force_n, torque_n_m: input.f32()? };
            pulse.is_valid().then_some(Message::Pulse(pulse)).ok_or(Error::Malformed)?
        }
        (ACKNOWLEDGE, sequence) => Message::Acknowledge { sequence },
        _ => return Err(Error::Malformed),
    };
    if input.0.is_empty() { Ok(message) } else { Err(Error::TooLong) }
}

/// Writes one datagram. A buffer of [`MAX_DATAGRAM_BYTES`] is always large enough.
pub fn encode<'o>(message: &Message, buffer: &'o mut [u8]) -> Result<&'o [u8], Error> {
    let mut plain = [0; MAX_DATAGRAM_BYTES];
    let mut contents = Writer::new(&mut plain);
    contents.put(MAGIC);
    match message {
        Message::Pulse(pulse) if !pulse.is_valid() => return Err(Error::Unrepresentable),
        Message::Pulse(Pulse { sequence, duration_ms, force_n: [x_n, y_n], torque_n_m }) => {
            contents.put([VERSION, PULSE]);
            contents.put(sequence.to_le_bytes());
            contents.put(duration_ms.to_le_bytes());
            contents.put([x_n, y_n, torque_n_m].map(|value| value.to_le_bytes()).as_flattened());
        }
        Message::Acknowledge { sequence } => {
            contents.put([VERSION, ACKNOWLEDGE]);
            contents.put(sequence.to_le_bytes());
        }
    }
    let contents = contents.finish()?;
    let mut out = Writer::new(buffer);
    out.put(contents);
    out.put(CRC.checksum(contents).to_le_bytes());
    out.finish()
}

/// The floater's side of the protocol, which tracks the active pulse. Times are on the floater's clock, which
/// may wrap.
#[derive(Debug, Clone, Copy, Default)]
pub struct Thrusters {
    /// The active pulse and the time of its arrival.
    in_force: Option<(Pulse, u32)>,
}

impl Thrusters {
    /// Handles a datagram, and returns the reply to send. A corrupt, duplicate or out-of-order pulse gets no
    /// reply. Once the active pulse has expired, any sequence number is accepted, so that a controller can
    /// restart.
    pub fn receive(&mut self, datagram: &[u8], now_ms: u32) -> Option<Message> {
        let Ok(Message::Pulse(pulse)) = decode(datagram) else { return None };
        let is_newer = |last: Pulse| pulse.sequence.wrapping_sub(last.sequence).cast_signed() > 0;
        self.firing(now_ms).is_none_or(is_newer).then(|| {
            self.in_force = Some((pulse, now_ms));
            Message::Acknowledge { sequence: pulse.sequence }
        })
    }

    /// The pulse to apply now. With `None`, every thruster must be off.
    pub fn firing(&mut self, now_ms: u32) -> Option<Pulse> {
        self.in_force.take_if(|(pulse, since_ms)| now_ms.wrapping_sub(*since_ms) >= pulse.duration_ms.into());
        self.in_force.map(|(pulse, _)| pulse)
    }
}
