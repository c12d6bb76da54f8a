//! `tiptilt bode`

use std::path::PathBuf;

use crate::cli::{Exit, Failure, output, progress, reading};
use crate::session::report::write_file;
use crate::workflows::bode::{Bode, SineRun, page};

/// Plot the table's measured frequency response against its model
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tiptilt run bode --plant hardware --bench bench.toml --out runs/bode\n  tiptilt bode runs/bode"
)]
pub struct Arguments {
    /// A run of the scenario `bode`: its folder or its .mcap
    run: PathBuf,
    /// The page to write; the default is bode.html in the run's folder
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Print the response as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let name = arguments.run.display().to_string();
    let beside = || {
        if arguments.run.is_dir() {
            arguments.run.join("bode.html")
        } else {
            arguments.run.with_file_name("bode.html")
        }
    };
    let out = arguments.out.clone().unwrap_or_else(beside);
    output::refuse_overwrite(&out, "--out")?;
    let run = SineRun::read(&arguments.run, &progress::of_work(format!("reading {name}")))?;
    reading::warn(&name, &run.warnings);
    let bode = Bode::of(&run).map_err(|why| Failure::bad_input(format_args!("{name}: {why}")))?;

    if arguments.json {
        output::json(&bode);
    } else {
        for (name, axis) in bode.axes() {
            output::table(axis.rows(name));
            output::result("");
        }
        output::table(bode.margin_rows());
    }
    write_file(&out, &page(&bode, &name))?;
    output::notice(format_args!("Plots: {}", out.display()));
    if !bode.is_reliable() {
        output::notice(
            "error: most points have a low coherence; raise the amplitudes, and look for backlash or a disturbance",
        );
    }
    Ok(if bode.is_reliable() { Exit::Passed } else { Exit::Failed })
}
