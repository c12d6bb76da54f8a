//! `tiptilt runs`

use std::fs::File;
use std::io::stdout;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::cli::{Exit, Failure, output};
use crate::recording::RecordingError;
use crate::report::number::figure;
use crate::workflows::trend::Trend;

/// The columns that the terminal's table omits to save space.
const DETAILS: [&str; 5] = ["reason", "seed", "version", "settings_hash", "elapsed_s"];

/// List stored runs with their labels, checks and metrics, oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt runs runs --scenario position-lqr --csv trend.csv")]
pub struct Arguments {
    /// The folder to search, including its subfolders
    #[arg(default_value = "runs")]
    dir: PathBuf,
    /// Only runs of the scenario with this name
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// Write every column to this file, or to standard output with -
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Print the rows as JSON
    #[arg(long, conflicts_with = "csv")]
    json: bool,
}

pub fn run(Arguments { dir, scenario, csv, json }: Arguments) -> Result<Exit, Failure> {
    let trend = Trend::of(&dir, scenario.as_deref())?;
    trend.unreadable.iter().for_each(|error| output::notice(format_args!("warning: left out: {error}")));
    if trend.rows.is_empty() {
        let which = scenario.map_or(String::new(), |name| format!(" of the scenario {name:?}"));
        output::notice(format_args!("warning: {} holds no run{which}", dir.display()));
    }
    match csv {
        Some(path) if path == Path::new("-") => output::print(|| trend.write_csv(stdout().lock())),
        Some(path) => {
            output::refuse_overwrite(&path, "--csv")?;
            let written = File::create(&path).and_then(|file| trend.write_csv(file));
            written.map_err(|error| RecordingError::write(&path, error))?;
        }
        None if json => output::json(&trend.rows),
        None => print(&trend),
    }
    Ok(Exit::Passed)
}

fn print(trend: &Trend) {
    let mut columns = trend.columns();
    columns.retain(|column| !DETAILS.contains(column) && !column.starts_with("passed."));
    let cell = |value: Option<&Value>| match value {
        Some(Value::String(text)) => text.clone(),
        other => other.and_then(Value::as_f64).map_or("-".to_owned(), figure),
    };
    let rows = trend.rows.iter().map(|row| columns.iter().map(|column| cell(row.get(*column))).collect());
    output::table([columns.iter().map(|column| (*column).to_owned()).collect()].into_iter().chain(rows));
}
