//! A sweep's `runs.csv`, which has one row per run.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::definition::SweepIdentity;
use super::statistics::margin;
use crate::recording::{RecordingError, as_text};
use crate::session::SessionError;
use crate::session::verdict::{Reason, Summary};
use crate::signals::Outcome;

pub const CSV_FILE: &str = "runs.csv";

/// How one run of a sweep ended, ordered from the worst to the best.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum RunOutcome {
    Fault,
    Fail,
    Pass,
    /// The run's settings were refused, so it never started.
    Refused,
}

/// One run's line in the CSV file.
#[derive(Debug, Clone, PartialEq)]
pub struct SweepRow {
    pub index: u64,
    pub verdict: RunOutcome,
    /// The smallest of the checks' margins.
    pub margin: Option<f64>,
    /// The check with that margin, the fault, or the key that was refused.
    pub cause: String,
    pub message: String,
    /// The value of each check.
    pub values: Vec<Option<f64>>,
}

impl SweepRow {
    pub fn of(index: u64, summary: &Summary) -> Self {
        // A check that failed without a value is tighter than any other.
        let rated = summary.checks.iter().filter_map(|check| match margin(check) {
            None if check.passed => None,
            margin => Some((margin.unwrap_or(f64::NEG_INFINITY), check)),
        });
        let tightest = rated.min_by(|a, b| a.0.total_cmp(&b.0));
        let fault = summary.faults.iter().find(|fault| !fault.expected);
        let (margin, cause, message) = match (summary.reason, tightest) {
            (None | Some(Reason::CheckFailed), Some((margin, check))) => {
                (Some(margin).filter(|margin| margin.is_finite()), check.name.clone(), check.to_string())
            }
            (reason, _) => {
                let cause =
                    fault.map(|fault| fault.name.to_string()).or(reason.map(|reason| reason.to_string()));
                (None, cause.unwrap_or_default(), summary.message.clone().unwrap_or_default())
            }
        };
        let verdict = match summary.outcome {
            Outcome::Pass => RunOutcome::Pass,
            Outcome::Fail => RunOutcome::Fail,
            Outcome::Fault | Outcome::Aborted => RunOutcome::Fault,
        };
        let values = summary.checks.iter().map(|check| check.value).collect();
        Self { index, verdict, margin, cause, message, values }
    }

    pub fn refused(index: u64, error: &SessionError) -> Self {
        let (cause, message) = match error {
            SessionError::Settings(error) => (error.problem.key.clone(), error.problem.to_string()),
            other => (String::new(), other.to_string()),
        };
        Self { index, verdict: RunOutcome::Refused, margin: None, cause, message, values: Vec::new() }
    }
}

/// Appends rows to the CSV file.
pub struct RowWriter<'a> {
    csv: csv::Writer<File>,
    path: PathBuf,
    identity: &'a SweepIdentity,
}

impl<'a> RowWriter<'a> {
    pub fn create(dir: &Path, identity: &'a SweepIdentity) -> Result<Self, RecordingError> {
        let path = dir.join(CSV_FILE);
        // If two processes were given the same folder, one of them fails here.
        let file = File::create_new(&path).map_err(|error| RecordingError::write(&path, error))?;
        let mut writer = Self { csv: csv::Writer::from_writer(file), path, identity };
        let keys = identity.definition.vary.iter().map(|parameter| parameter.key.clone());
        let checks = identity.checks.iter().enumerate().map(|(index, name)| format!("check[{index}] {name}"));
        let header = (["run", "seed"].map(String::from).into_iter().chain(keys))
            .chain(["outcome", "margin", "cause", "message"].map(String::from))
            .chain(checks);
        writer.csv.write_record(header).map_err(|error| RecordingError::write(&writer.path, error))?;
        // Flush the header now, because a shard may have no rows at all.
        writer.append(std::iter::empty())?;
        Ok(writer)
    }

    pub fn append(
        &mut self,
        rows: impl Iterator<Item = Result<SweepRow, RecordingError>>,
    ) -> Result<(), RecordingError> {
        for row in rows {
            let cells = self.cells(&row?);
            self.csv.write_record(cells).map_err(|error| RecordingError::write(&self.path, error))?;
        }
        self.csv.flush().map_err(|error| RecordingError::write(&self.path, error))
    }

    fn cells(&self, row: &SweepRow) -> Vec<String> {
        let number = |value: Option<f64>| value.map(|value| value.to_string()).unwrap_or_default();
        let inputs = self.identity.definition.inputs(row.index);
        let mut cells = vec![row.index.to_string(), inputs.seed.to_string()];
        cells.extend(inputs.draws.iter().map(|draw| as_text(&draw.text)));
        cells.extend([
            row.verdict.to_string(),
            number(row.margin),
            as_text(&row.cause),
            as_text(&row.message),
        ]);
        cells.extend(
            (0..self.identity.checks.len()).map(|index| number(row.values.get(index).copied().flatten())),
        );
        cells
    }
}

pub fn read(
    dir: &Path,
    identity: &SweepIdentity,
) -> Result<impl Iterator<Item = Result<SweepRow, RecordingError>>, RecordingError> {
    let path = dir.join(CSV_FILE);
    let file = File::open(&path).map_err(|error| RecordingError::read(&path, error))?;
    let parameters = identity.definition.vary.len();
    let records = csv::Reader::from_reader(file).into_records().enumerate();
    Ok(records.map(move |(count, record)| {
        record.ok().and_then(|record| parse(&record, parameters)).ok_or_else(|| {
            RecordingError::content(&path, format_args!("row {} is damaged; run the sweep again", count + 1))
        })
    }))
}

fn parse(record: &csv::StringRecord, parameters: usize) -> Option<SweepRow> {
    let text = |cell: &str| cell.strip_prefix('\'').unwrap_or(cell).to_owned();
    let mut cells = record.iter();
    Some(SweepRow {
        index: cells.next()?.parse().ok()?,
        verdict: cells.nth(1 + parameters)?.parse().ok()?,
        margin: cells.next()?.parse().ok(),
        cause: text(cells.next()?),
        message: text(cells.next()?),
        values: cells.map(|cell| cell.parse().ok()).collect(),
    })
}

pub fn checksum(dir: &Path) -> Result<String, RecordingError> {
    let path = dir.join(CSV_FILE);
    let sum = || -> io::Result<u32> {
        let (mut file, mut hasher, mut block) = (File::open(&path)?, crc32fast::Hasher::new(), [0; 1 << 14]);
        while let length @ 1.. = file.read(&mut block)? {
            hasher.update(&block[..length]);
        }
        Ok(hasher.finalize())
    };
    sum().map(|sum| format!("{sum:08x}")).map_err(|error| RecordingError::read(&path, error))
}
