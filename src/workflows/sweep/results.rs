//! A sweep's results, which are the content of `sweep.json`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::definition::{SweepDefinition, SweepIdentity};
use super::rows::{self, RunOutcome, SweepRow};
use super::sensitivity::{Sensitivity, SensitivityBins};
use super::shard::Shard;
use super::statistics::PassRate;
use crate::recording::RecordingError;
use crate::signals::{Outcome, PlantKind};

pub const FORMAT: u32 = 1;
/// The most causes that are listed. Names and keys can be varied too, so every run could have a different
/// cause.
const MAX_CAUSES: usize = 100;

/// A sweep's verdict and statistics.
///
/// They contain no time and nothing specific to the machine, so the same sweep always gives the same bytes.
#[derive(Debug, Serialize)]
pub struct SweepResults {
    pub outcome: Outcome,
    pub plant: PlantKind,
    pub counts: RunCounts,
    /// The pass rate of the runs that were not refused. Null if there are none.
    pub pass_rate: Option<PassRate>,
    /// Why runs did not pass, the commonest first.
    pub causes: Vec<Cause>,
    pub worst: Vec<ListedRun>,
    pub sensitivity: Vec<Sensitivity>,
    #[serde(flatten)]
    pub manifest: Manifest,
}

/// The part of the results that identifies the sweep and the shard.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub shard: Shard,
    pub complete: bool,
    pub csv_crc32: String,
    pub sweep: SweepIdentity,
}

/// How many runs ended in each way.
#[derive(Debug, Default, Serialize)]
pub struct RunCounts {
    pub pass: u64,
    pub fail: u64,
    pub fault: u64,
    pub refused: u64,
}

/// One reason why runs did not pass, with the first such run.
#[derive(Debug, Serialize)]
pub struct Cause {
    pub runs: u64,
    pub first: ListedRun,
}

/// A run that the results list individually, with the command that repeats it.
#[derive(Debug, Serialize)]
pub struct ListedRun {
    pub run: u64,
    pub outcome: RunOutcome,
    pub margin: Option<f64>,
    pub cause: String,
    pub message: String,
    pub command: String,
}

impl SweepResults {
    /// Computes the results from the folder's CSV file.
    pub(super) fn from_rows(
        dir: &Path,
        identity: &SweepIdentity,
        shard: Shard,
    ) -> Result<Self, RecordingError> {
        let definition = &identity.definition;
        let mut tally = Tally::new(definition);
        for row in rows::read(dir, identity)? {
            tally.add(row?);
        }
        let Tally { counts, causes, worst, sensitivity, .. } = tally;
        let complete = counts.ran() + counts.refused == shard.runs_of(definition.total_runs()).count() as u64;
        let pass_rate = PassRate::new(counts.pass, counts.ran());
        let outcome = match pass_rate {
            _ if !complete => Outcome::Aborted,
            Some(rate) if rate.value < definition.min_pass_rate => Outcome::Fail,
            None if counts.refused > 0 => Outcome::Fail,
            _ => Outcome::Pass,
        };
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.runs));
        let csv_crc32 = rows::checksum(dir)?;
        Ok(Self {
            outcome,
            plant: PlantKind::Twin,
            counts,
            pass_rate,
            causes,
            worst: worst.into_iter().map(|row| ListedRun::new(row, definition)).collect(),
            sensitivity: sensitivity.conclude(&definition.vary),
            manifest: Manifest { format: FORMAT, shard, complete, csv_crc32, sweep: identity.clone() },
        })
    }

    /// The scenario's name, with the shard unless this is the whole sweep.
    pub fn title(&self) -> String {
        match &self.manifest {
            Manifest { shard: Shard::WHOLE, sweep, .. } => sweep.name.clone(),
            Manifest { shard, sweep, .. } => format!("{} (shard {shard})", sweep.name),
        }
    }

    /// The pass rate in words.
    pub fn message(&self) -> String {
        let RunCounts { pass, fail, fault, refused } = self.counts;
        let mut message = match self.pass_rate {
            Some(rate) => format!("{pass} of {} runs passed, {rate}", self.counts.ran()),
            None => "nothing ran".to_owned(),
        };
        let is_mostly_refused = refused > self.counts.ran() && self.pass_rate.is_some();
        if is_mostly_refused {
            let total = refused + self.counts.ran();
            message = format!(
                "most runs were refused before running ({refused} of {total}); of the rest, {message}"
            );
        }
        let more_refused = if is_mostly_refused { 0 } else { refused };
        for (count, what) in
            [(fail, "failed"), (fault, "faulted"), (more_refused, "more refused before running")]
        {
            if count > 0 {
                message += &format!("; {count} {what}");
            }
        }
        if self.manifest.complete { message } else { format!("interrupted; so far {message}") }
    }
}

impl RunCounts {
    fn ran(&self) -> u64 {
        self.pass + self.fail + self.fault
    }
}

impl ListedRun {
    fn new(
        SweepRow { index, verdict, margin, cause, message, .. }: SweepRow,
        definition: &SweepDefinition,
    ) -> Self {
        let command = definition.command(&definition.inputs(index));
        Self { run: index, outcome: verdict, margin, cause, message, command }
    }
}

impl fmt::Display for PassRate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] = self.interval.map(percent);
        write!(f, "{} (95% interval {low} to {high})", percent(self.value))
    }
}

/// Formats a fraction as a percentage, with enough decimals that it reads 0% or 100% only if it is exactly
/// that.
pub fn percent(share: f64) -> String {
    let from_an_end = share.abs().min((1.0 - share).abs());
    let decimals = if from_an_end > 0.0 { (-from_an_end.log10().floor() - 2.0).clamp(1.0, 6.0) } else { 0.0 };
    format!("{:.*}%", decimals as usize, 100.0 * share)
}

/// The results so far, while the rows are read.
struct Tally<'a> {
    definition: &'a SweepDefinition,
    counts: RunCounts,
    causes: BTreeMap<(RunOutcome, String), Cause>,
    /// The worst runs so far, worst first. Ties go to the earliest run.
    worst: Vec<SweepRow>,
    sensitivity: SensitivityBins,
}

impl<'a> Tally<'a> {
    fn new(definition: &'a SweepDefinition) -> Self {
        let (counts, causes, worst) = Default::default();
        Self { definition, counts, causes, worst, sensitivity: SensitivityBins::new(&definition.vary) }
    }

    fn add(&mut self, row: SweepRow) {
        *match row.verdict {
            RunOutcome::Pass => &mut self.counts.pass,
            RunOutcome::Fail => &mut self.counts.fail,
            RunOutcome::Fault => &mut self.counts.fault,
            RunOutcome::Refused => &mut self.counts.refused,
        } += 1;
        let key = (row.verdict, row.cause.clone());
        if row.verdict != RunOutcome::Pass
            && (self.causes.len() < MAX_CAUSES || self.causes.contains_key(&key))
        {
            let first = || Cause { runs: 0, first: ListedRun::new(row.clone(), self.definition) };
            self.causes.entry(key).or_insert_with(first).runs += 1;
        }
        if row.verdict != RunOutcome::Refused {
            self.sensitivity.add(&row, &self.definition.inputs(row.index).draws);
            self.worst.insert(self.worst.partition_point(|worse| rank(worse) <= rank(&row)), row);
            self.worst.truncate(self.definition.worst);
        }
    }
}

fn rank(row: &SweepRow) -> (RunOutcome, f64) {
    let unmeasured = if row.verdict == RunOutcome::Pass { f64::INFINITY } else { f64::NEG_INFINITY };
    (row.verdict, row.margin.unwrap_or(unmeasured))
}
