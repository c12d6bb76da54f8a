//! `tiptilt report`

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::{Exit, Failure, output, progress, reading};
use crate::recording::{RECORDING_FILE, REPORT_FILE, SUMMARY_FILE};
use crate::session::report::{ReopenedRun, write_file, write_json};
use crate::session::verdict::{Reason, Summary};

/// The report's file name if the recording was truncated after its first report was written.
const DAMAGED_REPORT_FILE: &str = "report.damaged.html";

/// Rebuild a run's report
///
/// If the run has no summary.json, as after `kill -9`, that is rebuilt too. The exit code is 0 whatever the
/// run's own outcome.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt report runs/first")]
pub struct Arguments {
    /// A run's folder or its .mcap
    run: PathBuf,
    /// Write the report to this file, and leave the run's folder unchanged
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the run's summary as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { run, html, json }: Arguments) -> Result<Exit, Failure> {
    html.as_deref().map_or(Ok(()), |path| output::refuse_overwrite(path, "--html"))?;
    let stored = ReopenedRun::of(&run, &progress::of_work(format!("reading {}", run.display())))?;
    reading::warn(run.display(), &stored.condition.warnings());
    let page = match (html, folder_of(&run)) {
        (Some(page), _) => page,
        (None, Some(folder)) if stored.condition.cut.is_some() && has_whole_report(folder) => {
            let kept = format!("{REPORT_FILE} is from the whole recording, and is kept");
            reading::warn(run.display(), &[kept]);
            folder.join(DAMAGED_REPORT_FILE)
        }
        (None, Some(folder)) => {
            if !folder.join(SUMMARY_FILE).exists() {
                write_json(&folder.join(SUMMARY_FILE), &stored.summary)?;
            }
            folder.join(REPORT_FILE)
        }
        (None, None) => run.with_added_extension("html"),
    };
    write_file(&page, &stored.report())?;
    if json {
        output::json(&stored.summary);
    } else {
        output::result(format_args!("{}\nReport: {}", stored.summary, page.display()));
    }
    Ok(Exit::Passed)
}

/// Whether the folder has a report of the complete recording. This is assumed unless the summary says that
/// the recording was truncated.
fn has_whole_report(folder: &Path) -> bool {
    let summary = fs::read(folder.join(SUMMARY_FILE))
        .ok()
        .and_then(|json| serde_json::from_slice::<Summary>(&json).ok());
    folder.join(REPORT_FILE).exists()
        && summary.is_none_or(|summary| summary.reason != Some(Reason::RecordingCut))
}

/// The run's folder. It is `None` for a renamed recording, which may share its folder with others.
fn folder_of(run: &Path) -> Option<&Path> {
    if run.is_dir() { Some(run) } else { run.parent().filter(|_| run.ends_with(RECORDING_FILE)) }
}
