//! `tiptilt compare`

use std::fmt::Display;
use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::numbers::finite;
use crate::cli::options::{ControllerOption, SettingsOptions};
use crate::cli::{Exit, Failure, output, progress, reading};
use crate::recording::{Log, Mapping, RECORDING_FILE, REPORT_FILE, RecordingError, known_signals};
use crate::report::number::quantity;
use crate::session::report::{write_file, write_json};
use crate::settings::Loaded;
use crate::signals::{Outcome, PlantKind, Signal};
use crate::workflows::compare::{Comparison, ComparisonInputs, Tolerances};
use crate::workflows::prediction::Prediction;
use crate::workflows::rerun::Recorded;
use crate::workflows::rerun_law;

const COMPARISON_FILE: &str = "comparison.json";

/// Compare two runs or CSV logs, or one run with the twin
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  tiptilt compare runs/bench --bench fitted.toml --out comparison\n  tiptilt compare runs/bench runs/twin --tolerances tolerances.toml --out comparison"
)]
pub struct Arguments {
    /// The reference: a run's folder, its .mcap, or a CSV log
    a: PathBuf,
    /// The run to compare with A [default: the twin, run with A's settings, start and requests]
    #[arg(conflicts_with = "controller")]
    b: Option<PathBuf>,
    /// Without B: a bench file from which the twin takes its physical parameters
    #[arg(long, value_name = "FILE", conflicts_with = "b")]
    bench: Option<PathBuf>,
    /// Without B: override one of the twin's physical parameters, such as floater.mass_kg=1.1; may be
    /// repeated
    #[arg(long = "set", value_name = "KEY=VALUE", conflicts_with = "b")]
    overrides: Vec<String>,
    #[command(flatten)]
    controller: ControllerOption,
    /// B's time minus A's time at the same instant [default: estimated from the signals]
    #[arg(long, value_name = "S", allow_negative_numbers = true, value_parser = finite)]
    offset_s: Option<f64>,
    /// TOML file of tolerances, in place of the built-in ones
    #[arg(long, value_name = "FILE")]
    tolerances: Option<PathBuf>,
    /// Allow a run that faulted or was aborted to pass against a complete one, on the time span that they
    /// share
    #[arg(long)]
    allow_incomplete: bool,
    /// Repeats of A's experiment, to show the bench's run-to-run scatter
    #[arg(long = "repeat", value_name = "RUN", num_args = 1..)]
    repeats: Vec<PathBuf>,
    /// How to read another tool's columns and units: a TOML file, or motive, vicon, qualisys or labview; may
    /// be repeated
    #[arg(long = "mapping", value_name = "FILE")]
    mappings: Vec<PathBuf>,
    /// Folder for report.html and comparison.json
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the comparison as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    arguments.out.as_deref().map_or(Ok(()), check_free)?;
    let known = known_signals([&arguments.a].into_iter().chain(&arguments.b).map(PathBuf::as_path));
    let tolerances = arguments.tolerances.as_deref().map(|path| Tolerances::read(path, &known));
    let tolerances = tolerances.transpose()?.unwrap_or_default();
    let signals: Vec<_> = known.iter().filter(|signal| tolerances.covers(signal)).collect();
    let mappings =
        arguments.mappings.iter().map(|path| Mapping::read(path, &known)).collect::<Result<Vec<_>, _>>()?;
    let open = |path: &PathBuf| {
        let log =
            Log::open(path, &signals, &mappings, &progress::of_work(format!("reading {}", path.display())));
        log.inspect(|log| reading::warn(&log.name, &log.warnings))
    };
    let a = open(&arguments.a)?;
    let (b, prediction) = match &arguments.b {
        Some(path) => (open(path)?, None),
        None => twin_of(&a, &arguments, &signals)?,
    };
    let tolerances = match prediction.as_ref().and_then(Prediction::explained_s) {
        Some(duration_s) => tolerances.with_room_for_contact(duration_s, [&a, &b]),
        None => tolerances,
    };
    // The twin runs on A's own clock.
    let offset_s = arguments.offset_s.or(arguments.b.is_none().then_some(0.0));
    let repeats = arguments.repeats.iter().map(open).collect::<Result<Vec<_>, _>>()?;
    let inputs = ComparisonInputs {
        a: &a,
        b: &b,
        repeats: &repeats,
        offset_s,
        tolerances: &tolerances,
        allow_incomplete: arguments.allow_incomplete,
    };
    let mut comparison = progress::busy("comparing", || inputs.compare()).map_err(Failure::bad_input)?;
    comparison.prediction = prediction;

    let page = arguments.out.map(|folder| save(&comparison, &folder)).transpose()?;
    if arguments.json {
        output::json(&comparison);
    } else {
        print(&comparison, page.as_deref());
    }
    Ok(if comparison.outcome == Outcome::Pass { Exit::Passed } else { Exit::Failed })
}

/// Checks that `folder` may be written to. An earlier comparison may be replaced, but not the report of a run
/// or a sweep.
fn check_free(folder: &Path) -> Result<(), Failure> {
    if folder.join(RECORDING_FILE).exists() {
        return Err(RecordingError::Exists(folder.to_owned()).into());
    }
    let page = folder.join(REPORT_FILE);
    if page.exists() && !folder.join(COMPARISON_FILE).exists() {
        let page = page.display();
        return Err(Failure::bad_input(format_args!(
            "{page} is not from a comparison; give --out another folder"
        )));
    }
    Ok(())
}

fn twin_of(a: &Log, arguments: &Arguments, signals: &[Signal]) -> Result<(Log, Option<Prediction>), Failure> {
    let refuse = |why: &dyn Display| Failure::bad_input(format_args!("{}: {why}", a.name));
    if a.header.is_none() {
        return Err(refuse(
            &"a CSV log has no settings or requests for the twin; give a run, or a second log as B",
        ));
    }
    let recorded =
        Recorded::read(&arguments.a, &progress::of_work(format!("reading the commands of {}", a.name)))?;
    let believed = &recorded.header.settings.bench;
    let bench = believed.rebuilt(arguments.bench.as_deref(), &arguments.overrides)?;
    let built = bench.as_built().map_err(|problem| refuse(&problem))?;
    let source = if recorded.has_law() { law_source(arguments)? } else { None };
    let law = source.map(|source| rerun_law::start(&source, &recorded.header)).transpose();
    let (link, port) = law.map_err(Failure::bad_input)?.unzip();
    let mut twin = (recorded.rerun(&bench, port, signals, &progress::of_work("running the twin".to_owned())))
        .map_err(|problem| refuse(&problem))?;
    match link {
        Some(mut link) => twin.warnings.extend(link.close()),
        None => twin.warnings.extend(recorded.has_law().then(|| rerun_law::OPEN_LOOP.to_owned())),
    }
    let [own, of_a] =
        [&built.tether, &believed.tether].map(|tether| tether.attached.then_some(tether.length_m));
    if (own.unwrap_or(0.0) - of_a.unwrap_or(0.0)).abs() > believed.control.tether_search_m {
        let [own, of_a] = [own, of_a]
            .map(|length_m| length_m.map_or("none".to_owned(), |length_m| quantity(length_m, "m")));
        twin.warnings.push(format!("its tether is {own}, where A began with {of_a}; --set can change tether.length_m and tether.attached"));
    }
    // The twin receives the same stop request and ends where the recording does, so it counts as aborted too.
    twin.outcome = a.outcome.filter(|outcome| *outcome == Outcome::Aborted);
    reading::warn(&twin.name, &twin.warnings);
    let prediction =
        progress::busy("forecasting", || Prediction::of_run(&recorded.history, &bench.describing(&built)));
    if prediction.is_none() {
        reading::warn(
            &a.name,
            &["no prediction error: it needs over 2 s of a floater that is free and in view".to_owned()],
        );
    }
    Ok((twin, prediction.map(|prediction| prediction.counted_from(recorded.zero_s))))
}

/// The settings given on this command line, if they name an external law.
fn law_source(arguments: &Arguments) -> Result<Option<Loaded>, Failure> {
    let overrides = Vec::from_iter(arguments.controller.assignment());
    let loaded =
        SettingsOptions { bench: arguments.bench.clone(), overrides }.load(None, PlantKind::Hardware)?;
    Ok(loaded.settings.bench.controller.name().map(|_| loaded))
}

fn save(comparison: &Comparison, folder: &Path) -> Result<PathBuf, RecordingError> {
    fs::create_dir_all(folder).map_err(|error| RecordingError::write(folder, error))?;
    write_json(&folder.join(COMPARISON_FILE), comparison)?;
    let page = folder.join(REPORT_FILE);
    write_file(&page, &comparison.report()).map(|()| page)
}

fn print(comparison: &Comparison, page: Option<&Path>) {
    let headings = comparison.headings().iter().map(|heading| heading.to_string()).collect();
    let mut rows: Vec<(&str, Vec<String>)> = vec![("", headings)];
    rows.extend(comparison.signals.iter().map(|signal| {
        (signal.passed.map_or("", |passed| if passed { "pass" } else { "FAIL" }), comparison.cells(signal))
    }));
    let width =
        |column: usize| rows.iter().map(|(_, cells)| cells[column].chars().count()).max().unwrap_or(0);
    for (verdict, cells) in &rows {
        let numbers: String =
            (1..cells.len()).map(|column| format!("  {:>1$}", cells[column], width(column))).collect();
        output::result(format_args!("{verdict:4}  {:1$}{numbers}", cells[0], width(0)));
    }
    output::result(format_args!("\nA: {}\nB: {}", comparison.a, comparison.b));
    output::result(format_args!(
        "Offset {}; overlap {}.",
        comparison.offset(),
        quantity(comparison.overlap_s, "s")
    ));
    comparison.warnings().iter().chain(&comparison.remarks()).for_each(output::result);
    if let Some(prediction) = &comparison.prediction {
        output::result(format_args!(
            "\nOpen-loop prediction error, over {} forecasts:",
            prediction.forecasts
        ));
        let headings = Prediction::HEADINGS.map(|heading| heading.to_string());
        output::table([headings.to_vec()].into_iter().chain(prediction.rows()));
        prediction.verdict.inspect(|verdict| output::result(format_args!("Over the whole run, {verdict}.")));
    }
    output::result(format_args!("\n{comparison}"));
    comparison.failures.iter().for_each(|failure| output::result(format_args!("  {failure}")));
    match page {
        Some(page) => output::result(format_args!("Report: {}", page.display())),
        None => output::result("Add --out DIR for a report with plots."),
    }
}
