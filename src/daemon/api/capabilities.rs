//! The daemon's limits, injectable failures and signals, so that clients need not hard-code them.

use schemars::JsonSchema;
use serde::Serialize;
use strum::{EnumMessage, IntoEnumIterator};

use super::is_numeric;
use crate::signals::{Device, InjectionKind, Persistence, Signal, SignalTable};

pub const MAX_BODY_BYTES: usize = 64 * 1024;
pub const MAX_NOTE_CHARACTERS: usize = 2000;

#[derive(Serialize, JsonSchema)]
pub struct Capabilities {
    pub max_body_bytes: usize,
    pub max_note_characters: usize,
    /// The failures that can be injected.
    pub failures: Vec<FailureKind>,
    /// The signals in the status. They can change from run to run.
    pub signals: Vec<SignalDescription>,
}

#[derive(Serialize, JsonSchema)]
pub struct FailureKind {
    pub kind: InjectionKind,
    pub meaning: &'static str,
    pub persistence: Persistence,
    /// One entry for each device that the failure applies to, or a single entry without a device.
    pub targets: Vec<FailureTarget>,
}

#[derive(Serialize, JsonSchema)]
pub struct FailureTarget {
    pub device: Option<Device>,
    /// The unit of `amount`. Null if the failure takes no amount.
    pub amount_unit: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
pub struct SignalDescription {
    pub name: String,
    pub unit: &'static str,
    pub meaning: String,
}

impl Capabilities {
    pub fn with(signals: &SignalTable) -> Self {
        let describe = |(signal, meaning): (Signal, &str)| SignalDescription {
            name: signal.to_string(),
            unit: signal.unit(),
            meaning: meaning.to_owned(),
        };
        Self {
            max_body_bytes: MAX_BODY_BYTES,
            max_note_characters: MAX_NOTE_CHARACTERS,
            failures: InjectionKind::iter().map(FailureKind::from).collect(),
            signals: signals.described().filter(|(signal, _)| is_numeric(signal)).map(describe).collect(),
        }
    }
}

impl From<InjectionKind> for FailureKind {
    fn from(kind: InjectionKind) -> Self {
        let devices =
            kind.devices().iter().copied().map(Some).chain(kind.devices().is_empty().then_some(None));
        Self {
            kind,
            meaning: kind.get_documentation().unwrap_or_default(),
            persistence: kind.persistence(),
            targets: devices
                .map(|device| FailureTarget { device, amount_unit: kind.amount_unit(device) })
                .collect(),
        }
    }
}
