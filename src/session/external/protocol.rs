//! The messages between tiptilt and a law, as JSON or as packed doubles.

use std::collections::BTreeMap;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::error::LawError;
use crate::settings::MessageFormat;
use crate::signals::{MAX_LOGGED, Observation, Reply};

pub const VERSION: u32 = 1;
const PACKED_OBSERVATION: usize = 17;
/// The number of doubles that begin a packed reply: `seq`, the acceleration and the spool's speed.
const PACKED_REPLY: usize = 4;
/// The number of doubles for the force and the torque, which may follow the logged values.
const PACKED_THRUST: usize = 3;
const PACKED_HELLO_SEQ: f64 = -1.0;
const MAX_QUOTED_CHARS: usize = 120;

/// The first message to a law, which is sent before arming.
#[derive(Serialize)]
pub struct Hello {
    pub protocol: u32,
    pub period_s: f64,
    pub delay_s: f64,
    pub duration_s: Option<f64>,
    pub seed: u64,
    /// The logged values that the scenario reads.
    pub needs: Vec<String>,
    pub bench: Value,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ToLaw<'a> {
    Hello(&'a Hello),
    Observation(&'a Observation),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct HelloReply {
    #[serde(default, rename = "type")]
    _kind: IgnoredAny,
    #[serde(default)]
    log: Vec<String>,
    /// The format of the messages that follow.
    #[serde(default)]
    format: MessageFormat,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonReply {
    #[serde(default, rename = "type")]
    _kind: IgnoredAny,
    seq: Option<u64>,
    accel_m_s2: Option<[f64; 2]>,
    spool_speed_m_s: Option<f64>,
    force_n: Option<[f64; 2]>,
    torque_n_m: Option<f64>,
    log: Option<BTreeMap<String, Option<f64>>>,
}

/// A reply and its logged values.
pub type Decoded = (Reply, [f64; MAX_LOGGED]);

/// Writes and reads one run's messages.
pub struct Codec {
    format: MessageFormat,
    has_thrusters: bool,
    /// The names of the values that the law logs.
    pub logged: Vec<String>,
    /// The name of the first value that the law logged without declaring it.
    pub unnamed: Option<String>,
}

impl Codec {
    pub fn new(format: MessageFormat, logged: Vec<String>, has_thrusters: bool) -> Self {
        Self { format, has_thrusters, logged, unnamed: None }
    }

    /// Encodes the hello. A block-diagram tool needs datagrams of one size, so the packed hello is an
    /// observation of zeros with a `seq` of −1.
    pub fn hello(&self, hello: &Hello) -> Vec<u8> {
        match self.format {
            MessageFormat::Json => line(&ToLaw::Hello(hello)),
            MessageFormat::F64 => {
                pack(std::array::from_fn(|index| if index == 0 { PACKED_HELLO_SEQ } else { 0.0 }))
            }
        }
    }

    /// Decodes the reply to the hello. Packed doubles need datagrams, since their bytes may include a line
    /// break.
    pub fn read_hello_reply(&mut self, message: &[u8], has_datagrams: bool) -> Result<(), LawError> {
        match self.format {
            MessageFormat::Json => HelloReply { log: self.logged, format: self.format, .. } = parse(message)?,
            MessageFormat::F64 => _ = self.unpack(message)?,
        }
        if self.format == MessageFormat::F64 && !has_datagrams {
            return Err(LawError::PackedLines);
        }
        if self.logged.len() > MAX_LOGGED { Err(LawError::TooManyLogged(self.logged.len())) } else { Ok(()) }
    }

    pub fn observation(&self, observation: &Observation) -> Vec<u8> {
        if self.format == MessageFormat::Json {
            return line(&ToLaw::Observation(observation));
        }
        let one = |value: Option<f64>| value.unwrap_or(f64::NAN);
        let [[x, y], [vx, vy]] = [observation.position_m, observation.velocity_m_s];
        let [[measured_x, measured_y], [target_x, target_y]] =
            [observation.measured_position_m, observation.target_m].map(|pair| pair.unwrap_or([f64::NAN; 2]));
        pack([
            observation.seq as f64,
            one(observation.t_s),
            x,
            y,
            vx,
            vy,
            one(observation.yaw_rad),
            one(observation.yaw_rate_rad_s),
            one(observation.tension_n),
            one(observation.length_m),
            one(observation.length_rate_m_s),
            measured_x,
            measured_y,
            one(observation.measured_tension_n),
            target_x,
            target_y,
            one(observation.target_tension_n),
        ])
    }

    /// Decodes a reply. Returns `None` for a packed answer to the hello.
    pub fn read_reply(&mut self, message: &[u8]) -> Result<Option<Decoded>, LawError> {
        match self.format {
            MessageFormat::Json => self.read_json(message).map(Some),
            MessageFormat::F64 => self.read_packed(message),
        }
    }

    fn read_json(&mut self, message: &[u8]) -> Result<Decoded, LawError> {
        let sent: JsonReply = parse(message)?;
        let JsonReply { spool_speed_m_s, force_n, torque_n_m, .. } = sent;
        if let Some(key) =
            force_n.map(|_| "force_n").or(torque_n_m.map(|_| "torque_n_m")).filter(|_| !self.has_thrusters)
        {
            return Err(LawError::Thrusters(key));
        }
        let (seq, accel_m_s2) =
            sent.seq.zip(sent.accel_m_s2).ok_or_else(|| LawError::Incomplete(quote(message)))?;
        let mut logged = [f64::NAN; MAX_LOGGED];
        for (name, value) in sent.log.into_iter().flatten() {
            match self.logged.iter().position(|known| *known == name) {
                Some(index) => logged[index] = value.unwrap_or(f64::NAN),
                None => _ = self.unnamed.get_or_insert_with(|| quote(name.as_bytes())),
            }
        }
        Ok((Reply { seq, accel_m_s2, spool_speed_m_s, force_n, torque_n_m }, logged))
    }

    fn read_packed(&self, message: &[u8]) -> Result<Option<Decoded>, LawError> {
        let numbers = self.unpack(message)?;
        let number = |index: usize| numbers.get(index).copied().unwrap_or(f64::NAN);
        if number(0) == PACKED_HELLO_SEQ {
            return Ok(None);
        }
        let given = |index: usize| Some(number(index)).filter(|number| !number.is_nan());
        let thrust = PACKED_REPLY + self.logged.len();
        let reply = Reply {
            seq: number(0) as u64,
            accel_m_s2: [number(1), number(2)],
            spool_speed_m_s: given(3),
            force_n: given(thrust).or(given(thrust + 1)).map(|_| [number(thrust), number(thrust + 1)]),
            torque_n_m: given(thrust + 2),
        };
        if reply.seq as f64 != number(0) {
            return Err(self.packing_error(message));
        }
        if !reply.is_finite() {
            return Err(LawError::NotFinite(format!("{numbers:?}")));
        }
        Ok(Some((reply, std::array::from_fn(|index| number(PACKED_REPLY + index)))))
    }

    fn unpack(&self, message: &[u8]) -> Result<Vec<f64>, LawError> {
        let (doubles, rest) = message.as_chunks();
        if rest.is_empty() && self.packed_lengths().any(|length| length == doubles.len()) {
            Ok(doubles.iter().copied().map(f64::from_le_bytes).collect())
        } else {
            Err(self.packing_error(message))
        }
    }

    /// The numbers of doubles that a reply may have.
    fn packed_lengths(&self) -> impl Iterator<Item = usize> {
        let count = PACKED_REPLY + self.logged.len();
        [
            self.logged.is_empty().then_some(count - 1),
            Some(count),
            self.has_thrusters.then_some(count + PACKED_THRUST),
        ]
        .into_iter()
        .flatten()
    }

    fn packing_error(&self, message: &[u8]) -> LawError {
        let expected = Vec::from_iter(self.packed_lengths().map(|length| length.to_string())).join(" or ");
        LawError::Packing { sent: message.len(), expected }
    }
}

/// Whether this could be a second answer to a hello that was sent twice.
pub fn is_hello_reply(message: &[u8]) -> bool {
    parse::<HelloReply>(message).is_ok()
}

fn pack(numbers: [f64; PACKED_OBSERVATION]) -> Vec<u8> {
    numbers.into_iter().flat_map(f64::to_le_bytes).collect()
}

fn line(message: &ToLaw) -> Vec<u8> {
    let mut bytes = serde_json::to_vec(message).unwrap_or_default();
    bytes.push(b'\n');
    bytes
}

fn parse<T: DeserializeOwned>(message: &[u8]) -> Result<T, LawError> {
    let message = message.trim_ascii_start();
    // Python prints a dictionary with single quotes.
    if !message.starts_with(b"{") || message.starts_with(b"{'") {
        return Err(LawError::StrayPrint(quote(message)));
    }
    serde_json::from_slice(message).map_err(|cause| {
        let text = String::from_utf8_lossy(message).to_lowercase();
        let mut words = text.split(|letter: char| ":,[]{} -".contains(letter));
        match words.any(|word| matches!(word, "nan" | "inf" | "infinity")) {
            true => LawError::NotFinite(quote(message)),
            false => LawError::Malformed { text: quote(message), cause },
        }
    })
}

fn quote(message: &[u8]) -> String {
    String::from_utf8_lossy(message).chars().take(MAX_QUOTED_CHARS).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn whatever_is_sent_a_reply_that_gets_through_is_finite(
            numbers in prop::collection::vec(prop::num::f64::ANY, 2..8),
            text in r#"\{"seq": ?-?[0-9]{1,21}, "accel_m_s2": \[(NaN|null|-?[0-9](e[0-9]{1,3})?), 0\]\}?.{0,2}"#,
        ) {
            let packed: Vec<u8> = [7.0].iter().chain(&numbers).flat_map(|number: &f64| number.to_le_bytes()).collect();
            for format in [MessageFormat::Json, MessageFormat::F64] {
                for message in [&packed[..], text.as_bytes()] {
                    let decoded = Codec::new(format, Vec::new(), true).read_reply(message);
                    prop_assert!(decoded.ok().flatten().is_none_or(|(reply, _)| reply.is_finite()));
                }
            }
        }
    }
}
