//! `tiptilt replay`

use std::path::PathBuf;

use crate::cli::{Exit, Failure, output, progress, reading};
use crate::recording::Reader;
use crate::workflows::replay::{self, Difference, Replay};

/// Recompute every command of a run, and check that it matches the recording bit for bit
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
    Ok(match result.exact {
        true => Exit::Passed,
        false if result.is_inconclusive() => Exit::BadInput,
        false => Exit::Failed,
    })
}

fn verdict(replay: &Replay, name: &str) -> String {
    let Replay { plant, cycles, difference, recorded_by, .. } = replay;
    let Some(Difference { cycle, t_s, recorded, replayed }) = difference else {
        return format!("PASS {name} ({plant}): all {cycles} commands came back bit for bit");
    };
    let why = match replayed {
        Some(replayed) => format!("differs\n  recorded: {recorded}\n  replayed: {replayed}"),
        None => "follows records that were dropped, so nothing from there on can be replayed".to_owned(),
    };
    let finding = format!("after {cycles} exact cycles, cycle {cycle} at {t_s} s {why}");
    if replay.is_inconclusive() {
        return format!(
            "INCONCLUSIVE {name} ({plant}): this build's control laws did not make it; replay it with the build of tiptilt {recorded_by} that did\n  under this build's laws, {finding}"
        );
    }
    format!("FAIL {name} ({plant}): {finding}")
}
