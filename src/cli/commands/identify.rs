//! `tiptilt identify`

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::{Exit, Failure, output, progress, reading};
use crate::plants::twin::reduced::{History, Parameter};
use crate::recording::{RecordingError, is_mcap};
use crate::report::number::{figure, quantity, rounded};
use crate::session::report::write_file;
use crate::settings;
use crate::settings::{Bench, Sources};
use crate::signals::{Outcome, PlantKind};
use crate::workflows::identify::{
    FitOptions, FittedParameter, Identification, draft_from, draft_of, identify, report_timing_s,
};
use crate::workflows::prediction::PredictionErrors;
use crate::workflows::rerun::Recorded;

/// The spool counts as having moved if it ends further than this from where it began.
const MOVED_M: f64 = 0.001;

/// Fit the bench's physical parameters to recordings
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tiptilt run identify --plant hardware --bench bench.toml --out runs/identify\n  tiptilt identify runs/identify --bench bench.toml --out fitted.toml"
)]
pub struct Arguments {
    /// Runs of the same bench, each given as a folder or its .mcap
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The bench file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The bench file to start from; its comments are kept [default: the first run's settings]
    #[arg(long, value_name = "FILE")]
    bench: Option<PathBuf>,
    /// Replace the file at --out if there is one
    #[arg(long)]
    force: bool,
    /// Hold a parameter at a value that you have measured, such as floater.mass_kg=1.02; may be repeated
    #[arg(long, value_name = "KEY=VALUE")]
    fix: Vec<String>,
    /// Write the file even if the fit is poor; the exit code is still 1
    #[arg(long)]
    keep_poor_fit: bool,
    /// Print the fit as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let out = &arguments.out;
    check_free(out, arguments.force)?;
    let runs = arguments.runs.iter().map(|path| read(path)).collect::<Result<Vec<_>, _>>()?;
    let plants: Vec<_> = runs.iter().map(|run| run.header.plant).collect();
    let (mut described, mut draft) = match &arguments.bench {
        Some(path) => (load(path)?, draft_from(path, out)?),
        None => {
            let bench = runs[0].header.settings.bench.as_believed();
            let draft = draft_of(&bench).map_err(Failure::bad_input)?;
            (bench, draft)
        }
    };
    let timing_s = runs.iter().map(timing_s).fold(0.0, f64::max);
    let histories = on_one_tether(runs, &mut described);
    let mut options = FitOptions { timing_s, ..FitOptions::default() };
    for assignment in &arguments.fix {
        options.fixed.add(assignment, &described).map_err(|problem| problem.at("--fix"))?;
    }
    let identification = identify(&described, &histories, &options, &progress::of_work("fitting".to_owned()))
        .map_err(|why| Failure::bad_input(format_args!("{}: {why}", arguments.runs[0].display())))?;

    let has_news =
        identification.parameters.iter().any(|estimate| estimate.interval.and(estimate.key).is_some());
    let is_good = identification.is_good();
    let is_written = has_news && (is_good || arguments.keep_poor_fit);
    if is_written {
        identification.write_into(&mut draft).map_err(Failure::bad_input)?;
        save(out, &draft.to_string())?;
    }
    if arguments.json {
        let mut result = serde_json::json!(identification);
        result["plants"] = serde_json::json!(plants);
        result["file"] = serde_json::json!(is_written.then(|| out.to_string_lossy()));
        result["outcome"] =
            serde_json::json!(if is_good && has_news { Outcome::Pass } else { Outcome::Fail });
        output::json(&result);
    } else {
        print(&identification);
        let mut plants: Vec<_> = plants.iter().map(PlantKind::to_string).collect();
        plants.dedup();
        if is_written {
            output::result(format_args!(
                "\nWrote {}, fitted to the {}.",
                out.display(),
                plants.join(" and the ")
            ));
        } else if !has_news {
            output::result("\nThe runs determine nothing, so no file was written.");
        }
    }
    warn(&identification);
    if !is_good {
        let why = identification
            .verdict
            .map_or("no forecast could be made to check it".to_owned(), |verdict| verdict.to_string());
        let fate = if is_written {
            "Do not rely on the file"
        } else {
            "No file was written; --keep-poor-fit writes one"
        };
        output::notice(format_args!("error: the fit is refused: {why}. {fate}"));
    }
    Ok(if has_news && is_good { Exit::Passed } else { Exit::Failed })
}

fn check_free(out: &Path, force: bool) -> Result<(), Failure> {
    let why = match out.symlink_metadata() {
        Ok(_) if out.is_dir() || is_mcap(out) => "is no bench file; name one such as fitted.toml",
        Ok(_) if !force => "already exists; choose another name, or replace it with --force",
        _ => return Ok(()),
    };
    Err(Failure::bad_input(format_args!("{}: {why}", out.display())))
}

fn read(path: &Path) -> Result<Recorded, RecordingError> {
    let recorded = Recorded::read(path, &progress::of_work(format!("reading {}", path.display())))?;
    reading::warn(path.display(), &recorded.warnings);
    Ok(recorded)
}

fn timing_s(Recorded { header, .. }: &Recorded) -> f64 {
    if header.plant == PlantKind::Twin { 0.0 } else { report_timing_s(&header.settings.bench) }
}

fn load(path: &Path) -> Result<Bench, Failure> {
    let sources = Sources { bench: Some(path.to_owned()), ..Sources::default() };
    Ok(settings::load(&sources, PlantKind::Hardware)?.settings.bench.as_believed())
}

/// Expresses every run's tether length relative to that of `described`. A small difference is taken as an
/// error in the stated length, and a larger one as spool travel.
fn on_one_tether(mut runs: Vec<Recorded>, described: &mut Bench) -> Vec<History> {
    for Recorded { history, .. } in &mut runs {
        let longer_m = history.believed.tether.length_m - described.tether.length_m;
        history.paid_out_before_m =
            if longer_m.abs() > described.control.tether_search_m { longer_m } else { 0.0 };
    }
    // A new length in a bench file is read as the present length, so add the spool's travel in the latest
    // run.
    let real = runs.iter().filter(|run| run.header.plant == PlantKind::Hardware);
    let left_m =
        real.max_by_key(|run| run.header.started_at).map(|run| run.history.input(f64::MAX, 0.0).paid_out_m);
    let left_m = left_m.filter(|left_m| left_m.abs() > MOVED_M).unwrap_or(0.0);
    described.tether.length_m += left_m;
    runs.iter_mut().for_each(|run| run.history.paid_out_before_m -= left_m);
    runs.into_iter().map(|run| run.history).collect()
}

/// Writes the fit to a draft, which replaces `out` only if it loads as a valid bench.
fn save(out: &Path, text: &str) -> Result<(), Failure> {
    let out = &out.canonicalize().unwrap_or_else(|_| out.to_owned());
    let draft = out.with_added_extension("fitted");
    let failed = |error| RecordingError::write(out, error);
    out.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
    check_free(&draft, false)?;
    write_file(&draft, text)?;
    load(&draft).map_err(|failure| {
        Failure::bad_input(format_args!(
            "the fit makes no valid bench, and stays a draft: {}",
            failure.message
        ))
    })?;
    Ok(fs::rename(&draft, out).map_err(failed)?)
}

fn print(identification: &Identification) {
    let Identification { parameters, untested, fitted_s, left_out_s, before, after, .. } = identification;
    let headings = ["Parameter", "Before", "Fitted", "95% interval"].map(String::from).to_vec();
    output::table([headings].into_iter().chain(parameters.iter().map(cells)));
    for estimate in parameters.iter().filter(|estimate| estimate.value.is_none() && estimate.key.is_some()) {
        let spec = estimate.parameter.spec();
        output::result(format_args!("{} is left as it was: it needs {}.", spec.name, spec.needs));
    }
    if !untested.is_empty() {
        output::result(format_args!("These runs could not have shown {}.", untested.join(", ")));
    }
    output::result(format_args!(
        "\nFitted to {fitted_s} s. Open-loop prediction error on the {left_out_s} s left out:"
    ));
    let row = |(label, errors): (&str, &Option<_>)| {
        let cells = errors.as_ref().map_or(["-", "-"].map(String::from), PredictionErrors::cells);
        [label.to_owned()].into_iter().chain(cells).collect()
    };
    let headings = ["", "Position RMSE", "Tension RMSE"].map(String::from).to_vec();
    output::table([headings].into_iter().chain([("before", before), ("after", after)].map(row)));
    if let Some(verdict) = identification.verdict {
        let word = if verdict.is_good() { "good" } else { "POOR" };
        output::result(format_args!("\nThe fit is {word}: {verdict}."));
    }
}

fn cells(FittedParameter { parameter, before, value, interval, fixed, .. }: &FittedParameter) -> Vec<String> {
    let spec = parameter.spec();
    let (fitted, within) = match value.zip(*interval) {
        Some((value, [low, high])) => {
            // Round to the second significant digit of the interval's half-width.
            let decimals =
                (1.0 - ((high - low) / 2.0).max(spec.model_error).log10().floor()).max(0.0) as usize;
            let [value, low, high] =
                [value, low, high].map(|exact| format!("{:.decimals$}", rounded(exact, decimals as i32)));
            (value, format!("{low} to {high}"))
        }
        None => match value {
            Some(value) => (figure(*value), if *fixed { "fixed" } else { "not found" }.to_owned()),
            None => ("undetermined".to_owned(), "-".to_owned()),
        },
    };
    vec![spec.name.to_owned(), figure(*before), fitted, within]
}

fn warn(Identification { parameters, before, after, bench, .. }: &Identification) {
    let warn = |text: String| output::notice(format_args!("warning: {text}"));
    let zero_n = parameters
        .iter()
        .find(|estimate| estimate.parameter == Parameter::LoadZero)
        .and_then(|zero| zero.value);
    if let Some(zero_n) =
        zero_n.filter(|zero_n| zero_n.abs() > (2.0 * bench.load_cell.model.noise_n).max(0.001))
    {
        warn(format!(
            "the load cell reads {} without a load; tare it with `tiptilt calibrate load-cell`",
            quantity(zero_n, "N")
        ));
    }
    if before.zip(*after).is_some_and(|(before, after)| after.is_worse_than(&before)) {
        warn("the fit predicts the left-out data worse than the old values did, so do not rely on it; `tiptilt compare` shows where the model fails".to_owned());
    }
}
