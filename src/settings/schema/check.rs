//! What a run must show in order to pass.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::settings::Problem;
use crate::signals::{Fault, Signal, SignalName};

/// A pass criterion: bounds on a signal, or a fault that must occur. A check with no samples fails.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Check {
    /// The check's name in verdicts and reports.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signal: Option<SignalName>,
    /// The statistic that `min` and `max` bound. By default they bound every sample.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stat: Option<Stat>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max: Option<f64>,
    /// The start of the time window. The default is 0, or for `steady_state_error` nine tenths of `to_s`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub from_s: Option<f64>,
    /// The end of the time window. The default is `duration_s`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub to_s: Option<f64>,
    /// Where a step response should end, in the signal's unit. The default is the signal's reference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<f64>,
    /// The settling band: the largest distance from the target that counts as settled, in the signal's unit.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 0))]
    pub band: Option<f64>,
    /// A recorded run or its CSV export. The check then bounds the signal's distance from the same signal in
    /// that run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<PathBuf>,
    /// A fault that must occur between `from_s` and `to_s`. Give it instead of a signal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<Fault>,
    /// The id of the requirement that it verifies, or a list of ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requirement: Option<RequirementIds>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum RequirementIds {
    One(String),
    Several(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Stat {
    Mean,
    Rms,
    Min,
    Max,
    Final,
    /// Seconds from `from_s` until the signal stays within `band` of its target.
    SettlingTime,
    /// How far the signal passes its target, in percent of the step.
    Overshoot,
    /// The absolute value of the mean difference from the target.
    SteadyStateError,
}

impl Stat {
    /// Whether it measures a step response against a target.
    pub fn is_of_a_response(self) -> bool {
        matches!(self, Self::SettlingTime | Self::Overshoot | Self::SteadyStateError)
    }
}

/// What a step response is measured against.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Aim {
    Value(f64),
    Reference(Signal),
}

impl Check {
    /// The target of the step response, or `None` if the signal has no reference and the check gives no
    /// target.
    pub fn aim(&self) -> Option<Aim> {
        self.target.map(Aim::Value).or_else(|| match Signal::built_in(self.signal?)? {
            Signal::X | Signal::TrueX => Some(Aim::Reference(Signal::TargetX)),
            Signal::Y | Signal::TrueY => Some(Aim::Reference(Signal::TargetY)),
            Signal::Tension | Signal::TensionFiltered | Signal::TrueTension => {
                Some(Aim::Reference(Signal::TargetTension))
            }
            Signal::PositionError => Some(Aim::Value(0.0)),
            _ => None,
        })
    }

    /// The ids of the requirements that it verifies.
    pub fn requirements(&self) -> Vec<String> {
        let ids = match &self.requirement {
            None => &[][..],
            Some(RequirementIds::One(id)) => std::slice::from_ref(id),
            Some(RequirementIds::Several(ids)) => ids,
        };
        ids.iter().map(|id| id.trim().to_owned()).collect()
    }

    /// Validates this as a `[[metric]]`, which needs a signal and takes no bounds. `index` is its index in
    /// the scenario.
    pub fn validate_metric(&self, index: usize) -> Result<(), Problem> {
        let judging = [
            ("min", self.min.is_some()),
            ("max", self.max.is_some()),
            ("fault", self.fault.is_some()),
            ("requirement", self.requirement.is_some()),
        ];
        let result = match (judging.into_iter().find(|(_, is_given)| *is_given), self.signal) {
            (Some((key, _)), _) => {
                Err(Problem::new(key, "a metric judges nothing", "remove it, or make this a [[check]]"))
            }
            (None, None) => Err(Problem::new("signal", "is missing", "name the signal to measure")),
            (None, Some(signal)) => self.validate_response(signal).and_then(|()| self.validate_window()),
        };
        result.map_err(|problem| Problem { key: format!("metric[{index}].{}", problem.key), ..problem })
    }

    /// Validates this as a `[[check]]`. `index` is its index in the scenario.
    pub fn validate(&self, index: usize) -> Result<(), Problem> {
        let result = match (self.signal, self.fault) {
            _ if self.requirements().iter().any(String::is_empty) => {
                Err(Problem::new("requirement", "has an empty id", "give one such as \"REQ-1\""))
            }
            (Some(signal), None) => self.validate_bounds().and_then(|()| self.validate_response(signal)),
            (None, Some(_)) => self.validate_fault(),
            (None, None) => {
                Err(Problem::new("signal", "is missing", "name a signal to bound, or a `fault` to expect"))
            }
            (Some(_), Some(_)) => {
                Err(Problem::new("fault", "comes with a signal", "give each its own [[check]]"))
            }
        };
        result
            .and_then(|()| self.validate_window())
            .map_err(|problem| Problem { key: format!("check[{index}].{}", problem.key), ..problem })
    }

    fn validate_window(&self) -> Result<(), Problem> {
        match (self.from_s, self.to_s) {
            (Some(from_s), Some(to_s)) if to_s < from_s => {
                Err(Problem::new("to_s", format!("{to_s} is before from_s = {from_s}"), "swap them"))
            }
            _ => Ok(()),
        }
    }

    fn validate_bounds(&self) -> Result<(), Problem> {
        match (self.min, self.max) {
            (None, None) => Err(Problem::new("signal", "has no bound", "give `min`, `max` or both")),
            (Some(min), Some(max)) if max < min => {
                Err(Problem::new("max", format!("{max} is below min = {min}"), "swap them"))
            }
            _ => Ok(()),
        }
    }

    fn validate_response(&self, signal: SignalName) -> Result<(), Problem> {
        let settles = self.stat == Some(Stat::SettlingTime);
        let responds = self.stat.is_some_and(Stat::is_of_a_response);
        let problem = if settles && self.band.is_none() {
            Problem::new(
                "stat",
                "settling_time needs a band",
                "add `band`: how near the target counts as settled",
            )
        } else if !settles && self.band.is_some() {
            Problem::new("band", "has no effect here", "remove it, or set stat = \"settling_time\"")
        } else if !responds && self.target.is_some() {
            let remedy = "remove it, or set stat to settling_time, overshoot or steady_state_error";
            Problem::new("target", "has no effect here", remedy)
        } else if responds && self.baseline.is_some() {
            Problem::new(
                "baseline",
                "does not go with a step response",
                "use stat mean, rms, min, max or final, or none",
            )
        } else if responds && self.aim().is_none() {
            Problem::new("signal", format!("{signal} has no reference"), "add `target`: where it should end")
        } else if self.stat == Some(Stat::Overshoot) && signal == Signal::PositionError.name() {
            Problem::new("signal", "a distance cannot overshoot zero", "check x_m or y_m")
        } else {
            return Ok(());
        };
        Err(problem)
    }

    fn validate_fault(&self) -> Result<(), Problem> {
        let Self { name, from_s, to_s, fault, requirement, .. } = self.clone();
        if *self == (Self { name, from_s, to_s, fault, requirement, ..Self::default() }) {
            return Ok(());
        }
        Err(Problem::new(
            "fault",
            "comes with keys that only a signal has",
            "keep only name, requirement, from_s and to_s beside it",
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem_key(text: &str) -> Option<String> {
        toml::from_str::<Check>(&text.replace("; ", "\n"))
            .unwrap()
            .validate(2)
            .err()
            .map(|problem| problem.key)
    }

    #[test]
    fn each_kind_of_check_is_accepted() {
        for text in [
            "signal = 'x_m'; max = 1.0",
            "signal = 'x_m'; stat = 'settling_time'; band = 0.005; max = 4.0",
            "signal = 'length_m'; stat = 'overshoot'; target = 1.0; max = 4.0",
            "signal = 'x_m'; stat = 'rms'; baseline = 'good.csv'; max = 0.01",
            "fault = 'pose_stale'; from_s = 2.0; to_s = 2.5",
        ] {
            assert_eq!(problem_key(text), None, "{text}");
        }
    }

    #[test]
    fn a_check_that_cannot_mean_anything_names_its_key() {
        for (text, key) in [
            ("max = 1.0", "signal"),
            ("signal = 'x_m'", "signal"),
            ("signal = 'x_m'; min = 2.0; max = 1.0", "max"),
            ("signal = 'x_m'; max = 1.0; from_s = 2.0; to_s = 1.0", "to_s"),
            ("signal = 'x_m'; max = 1.0; stat = 'settling_time'", "stat"),
            ("signal = 'x_m'; max = 1.0; band = 0.1", "band"),
            ("signal = 'x_m'; max = 1.0; target = 0.1", "target"),
            ("signal = 'yaw_deg'; max = 1.0; stat = 'overshoot'", "signal"),
            ("fault = 'pose_stale'; max = 1.0", "fault"),
        ] {
            assert_eq!(problem_key(text), Some(format!("check[2].{key}")), "{text}");
        }
    }
}
