//! The result of a comparison: the content of `comparison.json`.

use std::fmt;

use serde::{Serialize, Serializer};
use strum::Display;

use super::difference::SignalDifference;
use super::lost::LostSignal;
use super::settings::ChangedSetting;
use crate::recording::Log;
use crate::report::Trail;
use crate::report::number::quantity;
use crate::settings::Bench;
use crate::signals::{Outcome, PlantKind};
use crate::workflows::prediction::Prediction;

/// The differences between two runs, and the verdict on them.
#[derive(Debug, Serialize)]
pub struct Comparison {
    /// `pass` or `fail`.
    pub outcome: Outcome,
    /// The reasons why the comparison failed.
    pub failures: Vec<String>,
    pub a: ComparedLog,
    pub b: ComparedLog,
    pub repeats: Vec<ComparedLog>,
    pub offset_s: f64,
    pub offset_source: OffsetSource,
    /// An offset that fits better, but only by hiding a difference. It is usually null.
    pub best_fit_offset_s: Option<f64>,
    /// The duration that both runs cover, excluding gaps.
    pub overlap_s: f64,
    /// For A and for B, the durations that lie before and after the other run.
    pub unjudged_s: [[f64; 2]; 2],
    pub lost: Vec<LostSignal>,
    pub built_in_tolerances: bool,
    #[serde(serialize_with = "by_name")]
    pub signals: Vec<SignalDifference>,
    /// The settings that differ. Null unless both sides are recordings.
    pub settings: Option<Vec<ChangedSetting>>,
    /// The open-loop prediction error, when B is the twin of A.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub prediction: Option<Prediction>,
    #[serde(skip)]
    pub(super) bench: Option<Bench>,
    #[serde(skip)]
    pub(super) span_s: [f64; 2],
}

/// One of the logs in a comparison.
#[derive(Debug, Serialize)]
pub struct ComparedLog {
    pub name: String,
    /// The plant that produced the log. Null for a CSV file.
    pub plant: Option<PlantKind>,
    /// The run's own verdict. Null unless the log is a recording.
    pub outcome: Option<Outcome>,
    pub length_s: f64,
    pub warnings: Vec<String>,
    #[serde(skip)]
    pub(super) path: Trail,
}

/// Where the offset between the two clocks came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OffsetSource {
    Given,
    Found,
    /// The signals have no shape in common, so the clocks are assumed to agree.
    Assumed,
}

fn by_name<S: Serializer>(signals: &[SignalDifference], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(signals.iter().map(|difference| (difference.name, difference)))
}

impl ComparedLog {
    pub(super) fn of(log: &Log) -> Self {
        let plant = log.header.as_ref().map(|header| header.plant);
        let [from_s, to_s] = log.span_s();
        Self {
            name: log.name.clone(),
            plant,
            outcome: log.outcome,
            length_s: to_s - from_s,
            warnings: log.warnings.clone(),
            path: log.path_m().collect(),
        }
    }

    pub(super) fn kind(&self) -> String {
        self.plant.map_or("CSV log".to_owned(), |plant| plant.to_string())
    }
}

/// Formats the log's name, plant, outcome and length.
impl fmt::Display for ComparedLog {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}", self.name, self.kind())?;
        self.outcome.iter().try_for_each(|outcome| write!(f, ", {outcome}"))?;
        write!(f, ", {})", quantity(self.length_s, "s"))
    }
}

/// Formats the verdict as one line, which names both plants.
impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { a, b, .. } = self;
        write!(
            f,
            "{} {} ({}) against {} ({})",
            self.outcome.to_string().to_uppercase(),
            b.name,
            b.kind(),
            a.name,
            a.kind()
        )
    }
}
