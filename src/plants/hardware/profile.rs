//! Drive profiles, which describe a drive's registers as data. `configs/drives/generic.toml` explains the
//! keys.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde::Deserialize;

use super::modbus::{Registers, split};
use crate::settings;
use crate::settings::{BuiltIn, Framing, WordOrder};

const MAX_REGISTERS_PER_WRITE: usize = 123;

#[derive(Debug, thiserror::Error)]
pub enum ProfileError {
    #[error("{name:?} is not built in ({}), and {} does not exist", built_in_names(), path.display())]
    NotFound { name: String, path: PathBuf },
    #[error(transparent)]
    Unreadable(Box<dyn std::error::Error + Send + Sync>),
    #[error("{}: {mistake}", path.display())]
    Invalid { path: PathBuf, mistake: Box<Mistake> },
}

/// What is wrong with a profile's text.
#[derive(Debug, thiserror::Error)]
pub enum Mistake {
    #[error("{}", .0.to_string().trim_end())]
    Syntax(#[from] toml::de::Error),
    #[error("{key} is {value}, not from {} to {}", range.start(), range.end())]
    OutOfRange { key: &'static str, value: f64, range: RangeInclusive<f64> },
    #[error("move has no \"target\" among its values")]
    NoTarget,
    #[error("stop has no write, so the drive could not be halted")]
    NoStop,
    #[error("{0} has a \"target\", which only move may have")]
    StrayTarget(&'static str),
    #[error("{key}[{index}]: {count} registers at {address:#06X} do not fit one write")]
    TooLong { key: &'static str, index: usize, count: usize, address: u16 },
    #[error("{key}[{index}]: {number} does not fit {bits} bits")]
    TooLarge { key: &'static str, index: usize, number: i64, bits: u32 },
}

fn built_in_names() -> String {
    Vec::from_iter(BuiltIn::DRIVES.all().map(|(name, _)| name)).join(", ")
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DriveProfile {
    pub counts_per_turn: Option<u32>,
    pub baud: Option<u32>,
    pub framing: Option<Framing>,
    #[serde(default)]
    pub gap_s: f64,
    #[serde(default)]
    pub slow_gap_s: f64,
    #[serde(default)]
    pub reply_s: f64,
    #[serde(default)]
    pub read_order: WordOrder,
    #[serde(default)]
    pub write_order: WordOrder,
    pub speed_unit: SpeedUnit,
    pub speed_scale: Option<f64>,
    pub top_speed: Option<f64>,
    pub acceleration: Option<f64>,
    pub position: u16,
    pub commanded_position: Option<u16>,
    pub tolerance_counts: Option<u32>,
    pub status: Status,
    pub alarm: Option<Alarm>,
    #[serde(rename = "move")]
    pub move_to: Vec<Write>,
    pub stop: Vec<Write>,
    #[serde(default)]
    pub enable: Vec<Write>,
    #[serde(default)]
    pub clear_alarm: Vec<Write>,
    pub heartbeat: Option<Heartbeat>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SpeedUnit {
    Rpm,
    CountsPerS,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Status {
    pub address: u16,
    pub alarm_mask: u16,
    #[serde(default)]
    pub enabled_mask: u16,
    #[serde(default)]
    pub moving_mask: u16,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Alarm {
    pub address: u16,
    #[serde(default)]
    pub wide: bool,
    /// The alarms' names, keyed by their code in decimal or hexadecimal.
    #[serde(default)]
    names: BTreeMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    pub period_s: f64,
    pub writes: Vec<Write>,
}

/// One write of values to consecutive registers.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Write {
    pub address: u16,
    pub values: Vec<Value>,
    #[serde(default)]
    pub wide: bool,
    #[serde(default)]
    multiple: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(
    rename_all = "snake_case",
    expecting = "a value is a whole number, \"target\", \"speed\" or \"counter\""
)]
pub enum Value {
    Target,
    Speed,
    Counter,
    #[serde(untagged)]
    Number(i64),
}

/// The numbers that replace `"target"`, `"speed"` and `"counter"` in a write.
#[derive(Debug, Clone, Copy, Default)]
pub struct Operands {
    pub target: i32,
    pub speed: u32,
    pub counter: u16,
}

impl DriveProfile {
    pub fn built_in(name: &str) -> Option<Arc<Self>> {
        static PARSED: LazyLock<BTreeMap<&str, Arc<DriveProfile>>> = LazyLock::new(|| {
            let parse = |(name, text)| Some((name, Arc::new(DriveProfile::parse(text).ok()?)));
            BuiltIn::DRIVES.all().filter_map(parse).collect()
        });
        PARSED.get(name).cloned()
    }

    /// Finds a built-in profile, or else reads the file `name`, relative to `folder`.
    pub fn find(name: &str, folder: &Path) -> Result<Arc<Self>, ProfileError> {
        if let Some(profile) = Self::built_in(name) {
            return Ok(profile);
        }
        let path = folder.join(name);
        if !path.exists() {
            return Err(ProfileError::NotFound { name: name.to_owned(), path });
        }
        let text = settings::read_text(&path).map_err(|error| ProfileError::Unreadable(error.into()))?;
        Self::parse(&text)
            .map(Arc::new)
            .map_err(|mistake| ProfileError::Invalid { path, mistake: mistake.into() })
    }

    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let profile: Self = toml::from_str(text)?;
        profile.validate().map(|()| profile)
    }

    fn validate(&self) -> Result<(), Mistake> {
        let heartbeat = self.heartbeat.as_ref();
        let ranges = [
            ("counts_per_turn", self.counts_per_turn.map(f64::from), 1.0..=1e8),
            ("baud", self.baud.map(f64::from), 300.0..=4e6),
            ("gap_s", Some(self.gap_s), 0.0..=0.1),
            ("slow_gap_s", Some(self.slow_gap_s), 0.0..=0.1),
            ("reply_s", Some(self.reply_s), 0.0..=0.1),
            ("top_speed", self.top_speed, 1.0..=1e9),
            ("acceleration", self.acceleration, 1.0..=1e12),
            ("speed_scale", self.speed_scale, 1e-6..=1e6),
            ("heartbeat.period_s", heartbeat.map(|heartbeat| heartbeat.period_s), 0.02..=60.0),
        ];
        for (key, value, range) in ranges {
            if let Some(value) = value.filter(|value| !range.contains(value)) {
                return Err(Mistake::OutOfRange { key, value, range });
            }
        }
        let names_target =
            |writes: &[Write]| writes.iter().any(|write| write.values.contains(&Value::Target));
        if !names_target(&self.move_to) {
            return Err(Mistake::NoTarget);
        }
        if self.stop.is_empty() {
            return Err(Mistake::NoStop);
        }
        for (key, writes) in self.actions() {
            if key != "move" && names_target(writes) {
                return Err(Mistake::StrayTarget(key));
            }
            for (index, write) in writes.iter().enumerate() {
                write.validate(key, index)?;
            }
        }
        Ok(())
    }

    pub fn actions(&self) -> [(&'static str, &[Write]); 5] {
        [
            ("move", &self.move_to),
            ("stop", &self.stop),
            ("enable", &self.enable),
            ("clear_alarm", &self.clear_alarm),
            ("heartbeat.writes", self.heartbeat.as_ref().map_or(&[], |heartbeat| &heartbeat.writes)),
        ]
    }

    /// The address and length of each read that is needed for the drive's positions.
    pub fn position_reads(&self) -> impl Iterator<Item = (u16, u16)> + use<> {
        let reads = match self.commanded_position {
            Some(commanded) if commanded.abs_diff(self.position) == 2 => {
                [Some((commanded.min(self.position), 4)), None]
            }
            commanded => [commanded, Some(self.position)].map(|address| address.map(|address| (address, 2))),
        };
        reads.into_iter().flatten()
    }

    /// Whether the status shows an open enable input, such as a guard switch. Only a drive without `enable`
    /// writes has such an input.
    pub fn is_disabled_by_input(&self, status: u16) -> bool {
        let mask = self.status.enabled_mask;
        self.enable.is_empty() && mask != 0 && status & mask == 0
    }

    /// The largest value for the speed register that the motor can follow and the register can hold.
    pub fn max_speed(&self) -> u32 {
        let narrow = self.move_to.iter().any(|write| !write.wide && write.values.contains(&Value::Speed));
        let largest = if narrow { u16::MAX.into() } else { i32::MAX.cast_unsigned() };
        let top_speed = self.top_speed.map(|speed| speed * self.speed_scale.unwrap_or(1.0));
        top_speed.map_or(largest, |speed| (speed as u32).clamp(1, largest))
    }

    pub fn alarm_name(&self, code: u32) -> Option<&str> {
        let number = |key: &str| match key.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16),
            None => key.parse(),
        };
        let mut names = self.alarm.as_ref()?.names.iter();
        names.find(|(key, _)| number(key) == Ok(code)).map(|(_, name)| name.as_str())
    }
}

impl Write {
    pub fn registers_for(&self, value: Value) -> usize {
        if self.wide || value == Value::Target { 2 } else { 1 }
    }

    pub fn register_count(&self) -> usize {
        self.values.iter().map(|&value| self.registers_for(value)).sum()
    }

    pub fn render(&self, operands: Operands, order: WordOrder) -> Registers {
        let mut words = Vec::with_capacity(self.register_count());
        for &value in &self.values {
            let bits = match value {
                Value::Target => operands.target.cast_unsigned(),
                Value::Speed => operands.speed,
                Value::Counter => operands.counter.into(),
                Value::Number(number) => number as u32,
            };
            match self.registers_for(value) {
                1 => words.push(bits as u16),
                _ => words.extend(split(bits, order)),
            }
        }
        Registers { address: self.address, words, multiple: self.multiple }
    }

    fn validate(&self, key: &'static str, index: usize) -> Result<(), Mistake> {
        let count = self.register_count();
        if !(1..=MAX_REGISTERS_PER_WRITE).contains(&count) || usize::from(self.address) + count > 0x1_0000 {
            return Err(Mistake::TooLong { key, index, count, address: self.address });
        }
        let bits = if self.wide { 32 } else { 16 };
        for value in &self.values {
            if let Value::Number(number) = value
                && !(-(1 << (bits - 1))..1 << bits).contains(number)
            {
                return Err(Mistake::TooLarge { key, index, number: *number, bits });
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn text(profile: &str) -> &'static str {
        BuiltIn::DRIVES.text(profile).unwrap()
    }

    fn words(profile: &str, operands: Operands) -> Vec<u16> {
        let profile = DriveProfile::built_in(profile).unwrap();
        profile.move_to[0].render(operands, profile.write_order).words
    }

    #[test]
    fn moves_follow_each_drives_layout() {
        let operands = Operands { target: -979, speed: 471, counter: 0 };
        assert_eq!(words("leadshine-rs", operands), [0x11, 0xFFFF, 0xFC2D, 471, 50, 50, 0, 0x10]);
        assert_eq!(words("generic", operands), [0xFC2D, 0xFFFF, 471, 0]);
        let az = [0, 0, 0, 1, 0xFFFF, 0xFC2D, 0, 471, 15, 16960, 15, 16960, 0, 1000, 0, 1];
        assert_eq!(words("oriental-az", operands), az);
    }

    #[test]
    fn alarms_have_names() {
        assert_eq!(DriveProfile::built_in("leadshine-rs").unwrap().alarm_name(0x80), Some("stall"));
        assert_eq!(DriveProfile::built_in("generic").unwrap().alarm_name(2), Some("following error"));
    }

    #[test]
    fn mistakes_are_named() {
        for (right, wrong, complaint) in [
            ("\"target\"", "7", "no \"target\""),
            ("\"speed\"", "\"sped\"", "a value is a whole number"),
            ("0x0011", "70000", "move[0]: 70000 does not fit 16 bits"),
            ("position =", "positon =", "unknown field `positon`"),
            ("[0x0040]", "[]", "stop[0]: 0 registers"),
            ("[0x0040]", "[\"target\"]", "only move"),
            ("baud = 115200", "gap_s = nan", "gap_s is NaN"),
        ] {
            let error =
                DriveProfile::parse(&text("leadshine-rs").replace(right, wrong)).unwrap_err().to_string();
            assert!(error.contains(complaint), "{error}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn a_damaged_profile_is_refused_or_usable(at in 0..text("generic").len(), junk in "[ -~]{0,6}") {
            let (before, after) = text("generic").split_at(at);
            if let Ok(profile) = DriveProfile::parse(&format!("{before}{junk}{after}")) {
                for write in profile.actions().into_iter().flat_map(|(_, writes)| writes) {
                    let count = write.render(Operands::default(), profile.write_order).words.len();
                    prop_assert!((1..=MAX_REGISTERS_PER_WRITE).contains(&count));
                }
            }
        }
    }
}
