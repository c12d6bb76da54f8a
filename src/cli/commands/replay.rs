//! `tiptilt replay`

use std::path::PathBuf;

use crate::cli::{Exit, Failure, output, progress, reading};
use crate::recording::Reader;

use crate::workflows::replay::{self, Difference, Replay};

/// Recompute every command of a run, bit for bit
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt replay runs/bench")]
pub struct Arguments {
    /// A run's folder, or its .mcap
    run: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let name = arguments.run.display();
    let result =
        replay::replay(Reader::open(&arguments.run)?, &progress::of_work(format!("replaying {name}")))?;
    reading::warn(&name, &result.warnings);
    if arguments.json {
        output::json(&result);
    } else {
        output::result(verdict(&result, &name.to_string()));
    }
    Ok(if result.exact { Exit::Passed } else { Exit::Failed })
}

fn verdict(Replay { plant, cycles, difference, .. }: &Replay, name: &str) -> String {
    let Some(Difference { cycle, t_s, recorded, replayed }) = difference else {
        return format!("PASS {name} ({plant}): all {cycles} commands came back bit for bit");
    };
    let why = match replayed {
        Some(replayed) => format!("differs\n  recorded: {recorded}\n  replayed: {replayed}"),
        None => "follows records that were dropped, so nothing from there on can be replayed".to_owned(),
    };
    format!("FAIL {name} ({plant}): after {cycles} exact cycles, cycle {cycle} at {t_s} s {why}")
}
