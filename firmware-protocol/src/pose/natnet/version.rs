use core::fmt;
use core::str::FromStr;

use crate::Error;

/// A version of the NatNet protocol, as distinct from Motive's version. It parses from `4`, `4.1` or
/// `4.1.0.0`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    /// The major version, such as the 4 in 4.1.
    pub major: u8,
    /// The minor version, such as the 1 in 4.1.
    pub minor: u8,
}

impl Version {
    /// Whether frames of this version can be read and written: 3.0 to 4.x.
    pub fn is_supported(self) -> bool {
        matches!(self.major, 3 | 4)
    }

    pub(super) fn has_section_sizes(self) -> bool {
        self >= Self { major: 4, minor: 1 }
    }
}

impl FromStr for Version {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut numbers = [0; 4];
        for (index, part) in text.split('.').enumerate() {
            *numbers.get_mut(index).ok_or(Error::Malformed)? = part.parse().map_err(|_| Error::Malformed)?;
        }
        Ok(Self { major: numbers[0], minor: numbers[1] })
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}
