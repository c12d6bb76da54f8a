//! `tiptilt report`

use std::path::{Path, PathBuf};

use super::{Exit, Failure, output, reading};
use crate::analysis::{Review, write_file, write_json};
use crate::recording::{RECORDING_FILE, REPORT_FILE, SUMMARY_FILE, is_mcap};

/// Rebuild a run's report
///
/// A run that lacks its summary.json, as after `kill -9`, gets that too. The exit code is 0 whatever
/// the run's own outcome.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt report runs/first")]
pub struct Arguments {
    /// A run's folder or its .mcap
    run: PathBuf,
    /// Write the page here, and leave the run's folder as it is
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Print the run's summary as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(Arguments { run, html, json }: Arguments) -> Result<Exit, Failure> {
    if let Some(path) = html.as_deref().filter(|path| is_mcap(path)) {
        return Err(Failure::bad_input(format!(
            "{} is a recording; give --html another name",
            path.display()
        )));
    }
    let review = Review::of(&run, &reading::progress(format!("reading {}", run.display())))?;
    reading::warn(run.display(), &review.condition.warnings());
    let page = match (html, folder_of(&run)) {
        (Some(page), _) => page,
        (None, Some(folder)) => {
            if !folder.join(SUMMARY_FILE).exists() {
                write_json(&folder.join(SUMMARY_FILE), &review.summary)?;
            }
            folder.join(REPORT_FILE)
        }
        (None, None) => run.with_added_extension("html"),
    };
    write_file(&page, &review.report())?;
    if json {
        output::json(&review.summary);
    } else {
        output::result(format_args!("{}\nReport: {}", review.summary, page.display()));
    }
    Ok(Exit::Passed)
}

/// `None` for a recording under another name, which may share its folder with others.
fn folder_of(run: &Path) -> Option<&Path> {
    if run.is_dir() { Some(run) } else { run.parent().filter(|_| run.ends_with(RECORDING_FILE)) }
}
