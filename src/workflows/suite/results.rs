//! A suite's results, which are the content of `suite.json`.

use std::fmt;
use std::time::Duration;

use jiff::Timestamp;
use serde::Serialize;

use super::case::{CaseOutcome, CaseResult, to_the_millisecond};
use super::matrix::{self, RequirementVerdict, TracedRequirement};
use super::requirements::Requirement;
use crate::session::Options;
use crate::signals::{Outcome, PlantKind};

/// A suite's verdict, and each scenario's.
#[derive(Debug, Serialize)]
pub struct SuiteResults {
    /// The most severe outcome of any case. A listed requirement that is not covered counts as a failure.
    pub outcome: Outcome,
    pub plant: PlantKind,
    pub seed: u64,
    pub version: &'static str,
    pub started_at: String,
    pub wall_s: f64,
    pub counts: CaseCounts,
    pub cases: Vec<CaseResult>,
    pub requirements: Vec<TracedRequirement>,
    /// The IDs of the requirements that are not covered.
    pub not_covered: Vec<String>,
    /// The IDs that checks name but that are missing from the given list.
    pub not_listed: Vec<String>,
}

/// How many scenarios ended in each way.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct CaseCounts {
    pub pass: usize,
    pub fail: usize,
    pub fault: usize,
    pub aborted: usize,
    pub skipped: usize,
}

impl SuiteResults {
    pub(super) fn new(
        cases: Vec<CaseResult>,
        listed: &[Requirement],
        options: Options,
        started_at: Timestamp,
        wall: Duration,
        interrupted: bool,
    ) -> Self {
        use CaseOutcome::*;
        let [pass, fail, fault, aborted, skipped] = [Pass, Fail, Fault, Aborted, Skipped]
            .map(|status| cases.iter().filter(|case| case.status == status).count());
        let requirements = matrix::trace(listed, &cases);
        let ids = |is_meant: &dyn Fn(&TracedRequirement) -> bool| {
            requirements.iter().filter(|one| is_meant(one)).map(|one| one.id.clone()).collect()
        };
        let outcome = match () {
            () if fault > 0 => Outcome::Fault,
            () if interrupted || aborted > 0 => Outcome::Aborted,
            () if fail > 0 || requirements.iter().any(TracedRequirement::is_missed) => Outcome::Fail,
            () => Outcome::Pass,
        };
        Self {
            outcome,
            plant: options.plant,
            seed: options.seed,
            version: env!("CARGO_PKG_VERSION"),
            started_at: format!("{started_at:.3}"),
            wall_s: to_the_millisecond(wall),
            counts: CaseCounts { pass, fail, fault, aborted, skipped },
            not_covered: ids(&|one| one.verdict == RequirementVerdict::NotCovered),
            not_listed: ids(&|one| one.text.is_none() && !listed.is_empty()),
            cases,
            requirements,
        }
    }

    /// The counts, and the requirements that are not covered.
    pub fn message(&self) -> String {
        match self.not_covered.len() {
            0 => self.counts.to_string(),
            count => {
                format!("{}, {count} of {} requirements not covered", self.counts, self.requirements.len())
            }
        }
    }

    pub fn warning(&self) -> Option<String> {
        let ids = self.not_listed.join(", ");
        (!ids.is_empty()).then(|| format!("checks name requirements that are not on the list: {ids}"))
    }
}

impl fmt::Display for CaseCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} passed", self.pass)?;
        [(self.fail, "failed"), (self.fault, "faulted"), (self.aborted, "aborted"), (self.skipped, "skipped")]
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, what)| write!(f, ", {count} {what}"))
    }
}
