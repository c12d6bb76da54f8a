//! How a run went: the content of `summary.json`.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::settings::Stat;
use crate::signals::{Device, Fault, Outcome, PlantKind, SignalName, Timing};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub outcome: Outcome,
    /// Why the run did not pass. Null for a pass.
    pub reason: Option<Reason>,
    /// The reason in words.
    pub message: Option<String>,
    pub plant: PlantKind,
    pub scenario: String,
    pub seed: u64,
    pub version: String,
    pub settings_hash: String,
    /// The time at which the run started, in UTC, as in RFC 3339.
    pub started_at: String,
    /// The time from time zero to the last cycle, including the safe stop. Null if the run never reached time
    /// zero.
    pub elapsed_s: Option<f64>,
    /// The load cell's reading that counted as zero, if an operator had tared it.
    #[serde(default)]
    pub tare_n: Option<f64>,
    /// The floater's largest distance from the ideal orbital motion. Null if it was never released into an
    /// orbit.
    #[serde(default)]
    pub emulation_error_m: Option<f64>,
    pub faults: Vec<RaisedFault>,
    /// The scenario's checks in their order, then one for each fault that a `[[fault]]` expects.
    pub checks: Vec<CheckResult>,
    #[serde(default)]
    pub metrics: Vec<MetricResult>,
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
    pub timing: Timing,
    /// The number of records that were lost from the recording, as with a slow disk. With any, the outcome is
    /// a fault.
    pub dropped_records: u64,
    /// What the operator should look at, whatever the outcome.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// How the run differed from its scenario, to suit the bench.
    #[serde(default)]
    pub adjustments: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    CheckFailed,
    TimedOut,
    SafetyFault,
    DeviceUnreachable,
    BenchBusy,
    Interrupted,
    RecordingCut,
}

impl Reason {
    pub fn outcome(self) -> Outcome {
        match self {
            Self::CheckFailed | Self::TimedOut => Outcome::Fail,
            Self::SafetyFault | Self::DeviceUnreachable | Self::BenchBusy => Outcome::Fault,
            Self::Interrupted | Self::RecordingCut => Outcome::Aborted,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RaisedFault {
    pub name: Fault,
    /// The time of the fault. Null before time zero.
    pub t_s: Option<f64>,
    pub device: Option<Device>,
    /// The measurement that tripped it, in the unit of its limit, or a drive's alarm code.
    pub value: Option<f64>,
    /// Whether the scenario expected it.
    pub expected: bool,
}

impl fmt::Display for RaisedFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if let Some(device) = self.device {
            write!(f, " on {device}")?;
        }
        if let (Fault::PoseLate, Some(late_s)) = (self.name, self.value) {
            write!(f, " (its delay has grown by {late_s:.3} s)")?;
        }
        match self.t_s {
            Some(t_s) => write!(f, " at {t_s:.2} s"),
            None => write!(f, " before time zero"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    /// The checked signal. Null for an expected fault.
    pub signal: Option<SignalName>,
    pub passed: bool,
    /// Whether the check could be judged. It is false if the window was cut short or lost samples, and the
    /// check has then not passed either.
    #[serde(default = "CheckResult::judged_by_default")]
    pub judged: bool,
    /// The ids of the requirements that it verifies.
    #[serde(default)]
    pub requirements: Vec<String>,
    /// The statistic, the sample nearest to or farthest past a bound, or the fault's time.
    /// Null if there is none.
    pub value: Option<f64>,
    pub unit: String,
    /// The check's own name, or what it bounds.
    pub name: String,
    pub stat: Option<Stat>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    pub from_s: f64,
    /// The end of the window. Null for a window without an end.
    pub to_s: Option<f64>,
    /// When the value occurred. For a mean or an RMS, the last sample's time.
    pub t_s: Option<f64>,
    /// The value, limit and time in words.
    pub message: String,
}

impl CheckResult {
    fn judged_by_default() -> bool {
        true
    }

    /// The check's verdict in four characters, for a column of text.
    pub fn mark(&self) -> &'static str {
        match (self.judged, self.passed) {
            (false, _) => "----",
            (true, true) => "pass",
            (true, false) => "FAIL",
        }
    }
}

/// A value that was measured and not judged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct MetricResult {
    /// The metric's own name, or what it measures.
    pub name: String,
    pub signal: Option<SignalName>,
    pub stat: Option<Stat>,
    /// The measured value. Null if there is none.
    pub value: Option<f64>,
    pub unit: String,
    pub from_s: f64,
    pub to_s: Option<f64>,
    pub t_s: Option<f64>,
    /// The value and its time in words, or why there is none.
    pub message: String,
}

impl From<CheckResult> for MetricResult {
    fn from(
        CheckResult { name, signal, stat, value, unit, from_s, to_s, t_s, message, .. }: CheckResult,
    ) -> Self {
        Self { name, signal, stat, value, unit, from_s, to_s, t_s, message }
    }
}

impl fmt::Display for CheckResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.message)
    }
}

/// The verdict in one line, which always names the plant.
impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} on the {}", self.outcome.to_string().to_uppercase(), self.scenario, self.plant)?;
        self.message.iter().try_for_each(|message| write!(f, ": {message}"))
    }
}
