//! `tiptilt export`

use std::fs::File;
use std::io::{ErrorKind, Write, stdout};
use std::path::{Path, PathBuf};

use crate::cli::{Exit, Failure, output, progress, reading};
use crate::recording;
use crate::recording::{Reader, RecordingError, Span, Units};

/// Write a run as CSV, with one row per control cycle
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt export runs/first --csv first.csv")]
pub struct Arguments {
    /// A run's folder or its .mcap
    run: PathBuf,
    /// The file to write, or - for standard output
    #[arg(long, value_name = "FILE")]
    csv: PathBuf,
    /// Also export the cycles before time zero, with negative times
    #[arg(long)]
    all: bool,
    /// Convert times, lengths, speeds and forces to orbital scale, using the run's [scale]
    #[arg(long)]
    orbit: bool,
}

pub fn run(Arguments { run, csv, all, orbit }: Arguments) -> Result<Exit, Failure> {
    // Open the run first, so that a mistyped name does not truncate an existing output file.
    let units = match (orbit, Reader::open(&run)?.header().settings.bench.scale.factors()) {
        (false, _) => Units::Bench,
        (true, Some(scale)) => Units::Orbit(scale),
        (true, None) => {
            let what = "has no [scale], so it has no orbit units; leave out --orbit";
            return Err(RecordingError::content(&run, what).into());
        }
    };
    let out: Box<dyn Write> = if csv == Path::new("-") {
        Box::new(stdout().lock())
    } else {
        output::refuse_overwrite(&csv, "--csv")?;
        Box::new(File::create(&csv).map_err(|error| RecordingError::write(&csv, error))?)
    };
    let span = if all { Span::All } else { Span::FromTimeZero };
    let written = recording::export_csv(
        &run,
        span,
        units,
        out,
        &progress::of_work(format!("exporting {}", run.display())),
    )?;
    match written {
        Ok(condition) => reading::warn(run.display(), &condition.warnings()),
        // The reader closed the pipe, as `head` does. That is not an error.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {}
        Err(error) => return Err(RecordingError::write(&csv, error).into()),
    }
    Ok(Exit::Passed)
}
