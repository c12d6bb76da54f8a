//! The name by which files and people refer to a signal.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde_with::{DeserializeFromStr, SerializeDisplay};

const MAX_BYTES: usize = 46;

/// Name suffixes and their units. The first suffix that matches is used.
const UNITS: &[(&str, &str)] = &[
    ("_m_s2", "m/s²"),
    ("_m_s", "m/s"),
    ("_rad_s", "rad/s"),
    ("_deg_s", "°/s"),
    ("_per_s", "1/s"),
    ("_n_m", "N m"),
    ("_n_s", "N s"),
    ("_deg", "°"),
    ("_rad", "rad"),
    ("_kg", "kg"),
    ("_hz", "Hz"),
    ("_m", "m"),
    ("_n", "N"),
    ("_s", "s"),
];

/// A signal's name, which ends in its unit. It is held inline, so the cycle's thread may copy it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, SerializeDisplay, DeserializeFromStr)]
pub struct SignalName {
    bytes: [u8; MAX_BYTES],
    length: u8,
}

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is too long for a signal's name; use at most {MAX_BYTES} characters")]
pub struct NameTooLong(String);

impl SignalName {
    /// Makes a name in a constant, where a name that is too long is a compile error.
    pub const fn literal(name: &str) -> Self {
        let mut bytes = [0; MAX_BYTES];
        bytes.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self { bytes, length: name.len() as u8 }
    }

    /// Appends the name to `out`. Copying a fixed length and cutting it back is quicker than an exact copy.
    pub fn append_to(&self, out: &mut Vec<u8>) {
        let end = out.len() + usize::from(self.length);
        out.extend_from_slice(&self.bytes);
        out.truncate(end);
    }

    /// The unit that the name's suffix gives. It is empty for a count or a dimensionless number.
    pub fn unit(&self) -> &'static str {
        UNITS.iter().find(|(ending, _)| self.ends_with(ending)).map_or("", |(_, unit)| unit)
    }
}

impl FromStr for SignalName {
    type Err = NameTooLong;

    fn from_str(name: &str) -> Result<Self, NameTooLong> {
        if name.len() <= MAX_BYTES { Ok(Self::literal(name)) } else { Err(NameTooLong(name.to_owned())) }
    }
}

impl Deref for SignalName {
    type Target = str;

    fn deref(&self) -> &str {
        str::from_utf8(&self.bytes[..self.length.into()]).unwrap_or_default()
    }
}

impl PartialEq<&str> for SignalName {
    fn eq(&self, other: &&str) -> bool {
        **self == **other
    }
}

impl fmt::Display for SignalName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for SignalName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", &**self)
    }
}

impl JsonSchema for SignalName {
    fn schema_name() -> Cow<'static, str> {
        "Signal".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "description": "One of the run's signals, which are the columns of its export.",
            "examples": ["x_m", "y_m", "position_error_m", "speed_m_s", "tension_n", "length_m"],
        })
    }
}
