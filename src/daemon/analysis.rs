//! Recovery and comparison of stored runs.
//!
//! Each runs as a `tiptilt` subcommand in a low-priority child process, because it may take much time and
//! memory, and the daemon's process runs a real-time loop.

use std::process::{Command, Stdio};
use std::{env, fs, io};

use rustix::process::{Pid, setpriority_process};

use super::api::{ApiError, Compared, ErrorCode, RunPair, StoredRun};
use super::runs::Runs;
use crate::recording::REPORT_FILE;
use crate::settings::Problem;

const NICENESS: i32 = 15;

#[derive(Debug, thiserror::Error)]
enum AnalysisError {
    #[error("{0} is still being recorded; wait until it has ended")]
    InProgress(String),
    #[error("{0}/summary.json cannot be read; move it away, and recover the run again")]
    BadSummary(String),
    /// The subcommand failed with this error message.
    #[error("{0}")]
    Failed(String),
    #[error("cannot work on the run: {0}")]
    Io(#[from] io::Error),
    #[error("the comparison cannot be read: {0}")]
    Unreadable(#[from] serde_json::Error),
}

impl From<AnalysisError> for ApiError {
    fn from(error: AnalysisError) -> Self {
        ErrorCode::Refused.because(error)
    }
}

/// Rebuilds the summary and the report of a truncated run, as `tiptilt report` does.
pub fn recover(runs: &Runs, name: &str) -> Result<StoredRun, ApiError> {
    require_ended(runs, name)?;
    run_subcommand(runs, &["report", "--json", "--", name])?;
    let run = runs.get(name)?;
    run.summary.as_ref().ok_or_else(|| AnalysisError::BadSummary(name.to_owned()))?;
    Ok(run)
}

/// Compares two runs, or a run with the twin, and writes the report in A's folder.
pub fn compare(runs: &Runs, RunPair { a, b }: &RunPair) -> Result<Compared, ApiError> {
    if b.as_ref() == Some(a) {
        return Err(
            Problem::new("b", "a run always agrees with itself", "choose another, or its twin").into()
        );
    }
    [a].into_iter().chain(b).try_for_each(|name| require_ended(runs, name))?;
    Ok(write_comparison(runs, a, b.as_deref())?)
}

fn write_comparison(runs: &Runs, a: &str, b: Option<&str>) -> Result<Compared, AnalysisError> {
    let dir = runs.dir().join(a);
    let scratch = tempfile::tempdir_in(&dir)?;
    let out = format!("--out={}", scratch.path().display());
    let arguments: Vec<_> = ["compare", "--json", &out, "--", a].into_iter().chain(b).collect();
    let compared = serde_json::from_slice(&run_subcommand(runs, &arguments)?)?;
    let report = b.map_or("compare-twin.html".to_owned(), |b| format!("compare-with-{b}.html"));
    fs::rename(scratch.path().join(REPORT_FILE), dir.join(&report))?;
    Ok(Compared { report, ..compared })
}

fn require_ended(runs: &Runs, name: &str) -> Result<(), ApiError> {
    match runs.get(name)?.in_progress {
        true => Err(AnalysisError::InProgress(name.to_owned()).into()),
        false => Ok(()),
    }
}

/// Runs a subcommand and returns its standard output. Empty output means that it failed.
fn run_subcommand(runs: &Runs, arguments: &[&str]) -> Result<Vec<u8>, AnalysisError> {
    let mut command = Command::new(env::current_exe()?);
    command.args(arguments).current_dir(runs.dir());
    let child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let _ = setpriority_process(Some(Pid::from_child(&child)), NICENESS);
    let output = child.wait_with_output()?;
    if !output.stdout.is_empty() {
        return Ok(output.stdout);
    }
    let errors = String::from_utf8_lossy(&output.stderr);
    let reason = errors.rsplit_once("error: ").map(|(_, reason)| reason.trim().to_owned());
    Err(AnalysisError::Failed(
        reason.unwrap_or_else(|| format!("`tiptilt {}` ended with {}", arguments[0], output.status)),
    ))
}
