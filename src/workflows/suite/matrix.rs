//! The traceability matrix, from each requirement to the scenarios that verify it.

use std::fmt;

use serde::Serialize;

use super::case::{CaseOutcome, CaseResult};
use super::requirements::Requirement;
use crate::signals::PlantKind;

/// The verdict on a requirement, ordered with the most severe first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RequirementVerdict {
    Fail,
    /// The run that checks it ended early or in a fault.
    NotJudged,
    Pass,
    /// The scenario was skipped. This applies only to one scenario's evidence.
    Skipped,
    /// No scenario that ran has a check that names it.
    NotCovered,
}

/// One requirement, and all that a suite found about it.
#[derive(Debug, Serialize)]
pub struct TracedRequirement {
    pub id: String,
    /// The requirement's text. Null unless it is in the list of requirements.
    pub text: Option<String>,
    pub verdict: RequirementVerdict,
    pub scenarios: Vec<Evidence>,
}

/// What one scenario's checks found about one requirement.
#[derive(Debug, Serialize)]
pub struct Evidence {
    pub scenario: String,
    pub file: String,
    pub plant: PlantKind,
    pub verdict: RequirementVerdict,
    /// Each check's result in words.
    pub checks: Vec<String>,
    /// The run's folder, within the suite's.
    pub folder: Option<String>,
}

/// The listed requirements in their order, then any others that checks name.
pub fn trace(listed: &[Requirement], cases: &[CaseResult]) -> Vec<TracedRequirement> {
    let mut others: Vec<_> = cases.iter().flat_map(|case| &case.requirements).collect();
    others.retain(|id| listed.iter().all(|requirement| requirement.id != **id));
    others.sort();
    others.dedup();
    let listed = listed.iter().map(|requirement| (&requirement.id, Some(requirement.text.clone())));
    let traced = listed.chain(others.into_iter().map(|id| (id, None))).map(|(id, text)| {
        let naming = cases.iter().filter(|case| case.requirements.contains(id));
        let scenarios: Vec<_> = naming.map(|case| Evidence::of(case, id)).collect();
        let verdicts = scenarios.iter().map(|evidence| evidence.verdict);
        let verdict = verdicts.filter(|verdict| *verdict != RequirementVerdict::Skipped).min();
        TracedRequirement {
            id: id.clone(),
            text,
            verdict: verdict.unwrap_or(RequirementVerdict::NotCovered),
            scenarios,
        }
    });
    traced.collect()
}

impl Evidence {
    fn of(case: &CaseResult, id: &String) -> Self {
        let checks = case.summary.iter().flat_map(|summary| &summary.checks);
        let checks: Vec<_> = checks.filter(|check| check.requirements.contains(id)).collect();
        let is_sound = matches!(case.status, CaseOutcome::Pass | CaseOutcome::Fail) && !checks.is_empty();
        let verdict = match case.status {
            CaseOutcome::Skipped => RequirementVerdict::Skipped,
            _ if checks.iter().any(|check| check.judged && !check.passed) => RequirementVerdict::Fail,
            _ if is_sound && checks.iter().all(|check| check.passed) => RequirementVerdict::Pass,
            _ => RequirementVerdict::NotJudged,
        };
        Self {
            scenario: case.title.clone(),
            file: case.file.clone(),
            plant: case.plant,
            verdict,
            checks: checks.iter().map(ToString::to_string).collect(),
            folder: case.folder.clone(),
        }
    }
}

impl RequirementVerdict {
    pub fn words(self) -> String {
        self.to_string().replace('_', " ")
    }
}

impl TracedRequirement {
    /// Whether the requirement is listed but not covered, which fails the suite.
    pub fn is_missed(&self) -> bool {
        self.verdict == RequirementVerdict::NotCovered && self.text.is_some()
    }
}

/// Formats the verdict as one line, with each scenario's own.
impl fmt::Display for TracedRequirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:11} {}", self.verdict.words().to_uppercase(), self.id)?;
        self.scenarios.iter().enumerate().try_for_each(
            |(index, Evidence { scenario, plant, verdict, .. })| {
                write!(
                    f,
                    "{} {scenario} on the {plant} ({})",
                    if index == 0 { ":" } else { "," },
                    verdict.words()
                )
            },
        )
    }
}
