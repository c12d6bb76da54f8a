//! `tiptilt net`

use std::path::PathBuf;

use crate::cli::{Exit, Failure, output, progress};
use crate::recording::REPORT_FILE;
use crate::session::Folder;
use crate::workflows::net::{NetResults, Study};

/// Simulate a thrown net in free flight, with or without a target
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  tiptilt net\n  \
    tiptilt net --set net.inner_nodes=2 --set net.speed_m_s=2.5\n  \
    tiptilt net --set net.inner_nodes=2 --set duration_s=2 --set 'target.box=[{size_m=[0.2,0.2,0.2]}]'\n  \
    tiptilt net flight.toml --tracks measured.csv")]
pub struct Arguments {
    /// A settings file, layered over the built-in settings of a published experiment
    file: Option<PathBuf>,
    /// Override one setting, such as net.corner_mass_kg=0.05; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE")]
    overrides: Vec<String>,
    /// Measured knot positions to compute the RMSE against, with columns t_s, knot_0_x_m, knot_0_y_m,
    /// knot_0_z_m and so on
    #[arg(long, value_name = "CSV")]
    tracks: Option<PathBuf>,
    /// Also write the simulated knot positions to knots.csv
    #[arg(long)]
    save_knots: bool,
    /// The folder for the results [default: a new folder under ./runs]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let study = Study::read(arguments.file.as_deref(), &arguments.overrides, arguments.tracks.as_deref())
        .map_err(Failure::bad_input)?;
    let dir = study.claim(&Folder::chosen(arguments.out))?;
    warn(study.warnings());
    let results = study
        .run(&dir, arguments.save_knots, progress::of_work("throwing the net".to_owned()))
        .map_err(Failure::fault)?;
    warn(&results.warnings[study.warnings().len()..]);
    if arguments.json {
        output::json(&results);
    } else {
        output::result(format_args!("{}\nReport: {}", describe(&results), dir.join(REPORT_FILE).display()));
    }
    Ok(Exit::Passed)
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| output::notice(format_args!("warning: {warning}")));
}

fn describe(results: &NetResults) -> String {
    results.facts().iter().map(|(label, value)| format!("{label:17}{value}\n")).collect()
}
