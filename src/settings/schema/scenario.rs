//! A scenario: the steps of a run, and the checks that it must pass.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Start, Step};
use crate::signals::{Device, Fault, Injection, InjectionKind, PlantKind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Scenario {
    /// The scenario's name in verdicts and reports. The default is the file's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The tags by which `tiptilt test --tag` selects scenarios.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// The plants that it may run on. The default is all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub plants: Vec<PlantKind>,
    /// The time from time zero until the safe stop begins.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.01, max = 604_800))]
    pub duration_s: Option<f64>,
    pub start: Start,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prepare: Option<Prepare>,
    #[serde(rename = "step", skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
    #[serde(rename = "check", skip_serializing_if = "Vec::is_empty")]
    pub checks: Vec<Check>,
    /// Values that are measured but not judged, written like checks without bounds. The default `stat` is
    /// `max`.
    #[serde(rename = "metric", skip_serializing_if = "Vec::is_empty")]
    pub metrics: Vec<Check>,
    #[serde(rename = "fault", skip_serializing_if = "Vec::is_empty")]
    pub faults: Vec<InjectedFault>,
    /// Notes about the run, such as its operator or a build's number, for `tiptilt runs`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}

impl Scenario {
    /// The checks and then the metrics, each with its key, such as `check[0]`.
    pub fn checks_and_metrics(&self) -> impl Iterator<Item = (String, &Check)> {
        [("check", &self.checks), ("metric", &self.metrics)].into_iter().flat_map(|(list, items)| {
            items.iter().enumerate().map(move |(index, item)| (format!("{list}[{index}]"), item))
        })
    }
}

/// Whether this may be a label's key: letters of any script, digits, `_` and `-`.
pub fn is_label_key(key: &str) -> bool {
    !key.is_empty() && key.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter))
}

/// Settles the floater at a position before time zero, on every plant.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Prepare {
    pub position_m: [f64; 2],
    #[serde(default = "Prepare::default_tolerance_m")]
    #[schemars(range(min = 1e-4, max = 1))]
    pub tolerance_m: f64,
    #[serde(default = "Prepare::default_timeout_s")]
    #[schemars(range(min = 0.1, max = 600))]
    pub timeout_s: f64,
}

impl Prepare {
    pub fn at(position_m: [f64; 2]) -> Self {
        Self { position_m, tolerance_m: Self::default_tolerance_m(), timeout_s: Self::default_timeout_s() }
    }

    fn default_tolerance_m() -> f64 {
        0.002
    }

    fn default_timeout_s() -> f64 {
        40.0
    }
}

/// A failure to inject into the twin or the emulator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InjectedFault {
    #[serde(default)]
    #[schemars(range(min = 0))]
    pub at_s: f64,
    pub kind: InjectionKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub device: Option<Device>,
    /// How long the failure lasts. By default it lasts indefinitely.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0.001))]
    pub duration_s: Option<f64>,
    /// The size of the failure, in the unit that its kind names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = -1e6, max = 1e6))]
    pub amount: Option<f64>,
    /// The fault that the failure must raise. Without this key, the run must continue with no fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expect: Option<Fault>,
}

impl InjectedFault {
    pub fn injection(&self) -> Injection {
        Injection {
            kind: self.kind,
            device: self.device,
            duration_s: self.duration_s,
            amount: self.amount.unwrap_or(0.0),
        }
    }
}
