//! What came of a sweep: the content of `sweep.json`.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::definition::{Definition, Identity};
use super::rows::{CSV_FILE, Row, Verdict};
use super::sensitivity::{Sensitivity, Survey};
use super::statistics::Rate;
use super::{Shard, page, rows};
use crate::recording::{REPORT_FILE, RecordingError};
use crate::session::report::{write_file, write_json};
use crate::signals::{Outcome, PlantKind};

pub const FORMAT: u32 = 1;
pub const JSON_FILE: &str = "sweep.json";
pub const FILES: [&str; 3] = [JSON_FILE, CSV_FILE, REPORT_FILE];
/// Names and keys can be varied too, so there could be a cause for every run.
const MAX_CAUSES: usize = 100;

/// It holds no time and nothing of the machine, so the same sweep always gives the same bytes.
#[derive(Debug, Serialize)]
pub struct Results {
    pub outcome: Outcome,
    pub plant: PlantKind,
    pub counts: Counts,
    /// Of the runs that were not refused. Null if there are none.
    pub pass_rate: Option<Rate>,
    /// Why runs did not pass, the commonest first.
    pub causes: Vec<Cause>,
    pub worst: Vec<Case>,
    pub sensitivity: Vec<Sensitivity>,
    #[serde(flatten)]
    pub manifest: Manifest,
}

/// What a merge goes by.
#[derive(Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub format: u32,
    pub shard: Shard,
    pub complete: bool,
    pub csv_crc32: String,
    pub sweep: Identity,
}

#[derive(Debug, Default, Serialize)]
pub struct Counts {
    pub pass: u64,
    pub fail: u64,
    pub fault: u64,
    pub refused: u64,
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub runs: u64,
    pub first: Case,
}

#[derive(Debug, Serialize)]
pub struct Case {
    pub run: u64,
    pub outcome: Verdict,
    pub margin: Option<f64>,
    pub cause: String,
    pub message: String,
    pub command: String,
}

impl Results {
    /// Works them out from the folder's CSV file, and adds the JSON and the report beside it.
    pub(super) fn write(dir: &Path, identity: &Identity, shard: Shard) -> Result<Self, RecordingError> {
        let definition = &identity.definition;
        let mut tally = Tally::new(definition);
        for row in rows::read(dir, identity)? {
            tally.add(row?);
        }
        let Tally { counts, causes, worst, survey, .. } = tally;
        let complete = counts.ran() + counts.refused == shard.runs_of(definition.total_runs()).count() as u64;
        let pass_rate = Rate::new(counts.pass, counts.ran());
        let outcome = match pass_rate {
            _ if !complete => Outcome::Aborted,
            Some(rate) if rate.value < definition.min_pass_rate => Outcome::Fail,
            None if counts.refused > 0 => Outcome::Fail,
            _ => Outcome::Pass,
        };
        let mut causes: Vec<_> = causes.into_values().collect();
        causes.sort_by_key(|cause| std::cmp::Reverse(cause.runs));
        let csv_crc32 = rows::checksum(dir)?;
        let results = Self {
            outcome,
            plant: PlantKind::Twin,
            counts,
            pass_rate,
            causes,
            worst: worst.into_iter().map(|row| Case::new(row, definition)).collect(),
            sensitivity: survey.conclude(&definition.vary),
            manifest: Manifest { format: FORMAT, shard, complete, csv_crc32, sweep: identity.clone() },
        };
        write_file(&dir.join(REPORT_FILE), &page::report(&results))?;
        write_json(&dir.join(JSON_FILE), &results)?;
        Ok(results)
    }

    /// The scenario's name, and the shard if it is one.
    pub fn title(&self) -> String {
        match &self.manifest {
            Manifest { shard: Shard::WHOLE, sweep, .. } => sweep.name.clone(),
            Manifest { shard, sweep, .. } => format!("{} (shard {shard})", sweep.name),
        }
    }

    /// The pass rate in words.
    pub fn message(&self) -> String {
        let Counts { pass, fail, fault, refused } = self.counts;
        let mut message = match self.pass_rate {
            Some(rate) => format!("{pass} of {} runs passed, {rate}", self.counts.ran()),
            None => "nothing ran".to_owned(),
        };
        for (count, what) in [(fail, "failed"), (fault, "faulted"), (refused, "more refused before running")]
        {
            if count > 0 {
                message += &format!("; {count} {what}");
            }
        }
        if self.manifest.complete { message } else { format!("interrupted; so far {message}") }
    }
}

impl Counts {
    fn ran(&self) -> u64 {
        self.pass + self.fail + self.fault
    }
}

impl Case {
    fn new(Row { index, verdict, margin, cause, message, .. }: Row, definition: &Definition) -> Self {
        let command = definition.command(&definition.trial(index));
        Self { run: index, outcome: verdict, margin, cause, message, command }
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [low, high] = self.interval.map(percent);
        write!(f, "{} (95% interval {low} to {high})", percent(self.value))
    }
}

/// With as many decimals as keep it from reading 0% or 100% when it is not.
pub fn percent(share: f64) -> String {
    let from_an_end = share.abs().min((1.0 - share).abs());
    let decimals = if from_an_end > 0.0 { (-from_an_end.log10().floor() - 2.0).clamp(1.0, 6.0) } else { 0.0 };
    format!("{:.*}%", decimals as usize, 100.0 * share)
}

struct Tally<'a> {
    definition: &'a Definition,
    counts: Counts,
    causes: BTreeMap<(Verdict, String), Cause>,
    /// The worst first; among equals, the earliest.
    worst: Vec<Row>,
    survey: Survey,
}

impl<'a> Tally<'a> {
    fn new(definition: &'a Definition) -> Self {
        let (counts, causes, worst) = Default::default();
        Self { definition, counts, causes, worst, survey: Survey::new(definition.vary.len()) }
    }

    fn add(&mut self, row: Row) {
        *match row.verdict {
            Verdict::Pass => &mut self.counts.pass,
            Verdict::Fail => &mut self.counts.fail,
            Verdict::Fault => &mut self.counts.fault,
            Verdict::Refused => &mut self.counts.refused,
        } += 1;
        let key = (row.verdict, row.cause.clone());
        if row.verdict != Verdict::Pass && (self.causes.len() < MAX_CAUSES || self.causes.contains_key(&key))
        {
            let first = || Cause { runs: 0, first: Case::new(row.clone(), self.definition) };
            self.causes.entry(key).or_insert_with(first).runs += 1;
        }
        if row.verdict != Verdict::Refused {
            self.survey.add(&row, &self.definition.trial(row.index).draws);
            self.worst.insert(self.worst.partition_point(|worse| rank(worse) <= rank(&row)), row);
            self.worst.truncate(self.definition.worst);
        }
    }
}

fn rank(row: &Row) -> (Verdict, f64) {
    let unmeasured = if row.verdict == Verdict::Pass { f64::INFINITY } else { f64::NEG_INFINITY };
    (row.verdict, row.margin.unwrap_or(unmeasured))
}
