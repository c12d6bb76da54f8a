//! One machine's part of a sweep.

use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

const MAX_SHARDS: u64 = 100_000;

/// Part `number` of `count`, counting from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shard {
    pub(super) number: u64,
    pub(super) count: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("write I/N, such as 2/8, with I from 1 to N and N at most {MAX_SHARDS}")]
pub struct InvalidShard;

impl Shard {
    pub const WHOLE: Self = Self { number: 1, count: 1 };

    /// The numbers of this shard's runs. They are consecutive, so a merge joins the shards end to end.
    pub(super) fn runs_of(self, total: u64) -> Range<u64> {
        total * (self.number - 1) / self.count..total * self.number / self.count
    }
}

impl FromStr for Shard {
    type Err = InvalidShard;

    fn from_str(text: &str) -> Result<Self, InvalidShard> {
        let read = || {
            let (number, count) = text.split_once('/')?;
            Some(Self { number: number.trim().parse().ok()?, count: count.trim().parse().ok()? })
        };
        read()
            .filter(|shard| (1..=shard.count).contains(&shard.number) && shard.count <= MAX_SHARDS)
            .ok_or(InvalidShard)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = InvalidShard;

    fn try_from(text: String) -> Result<Self, InvalidShard> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}
