//! `tiptilt init`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::cli::numbers::within;
use crate::cli::{Exit, Failure, output};
use crate::settings;
use crate::settings::BuiltIn;
use crate::workflows::starter::{Outline, fitted_scenarios};

/// Write a commented bench file and scenarios to start from
///
/// With any of --size, --mass, --lag and --no-tether, the scenarios are made to fit that bench.
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tiptilt init lab\n  tiptilt run lab/scenarios/tension.toml --bench lab/bench.toml"
)]
pub struct Arguments {
    /// The folder to write into. Existing files are kept
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// The table's size between its rails, along x and y, in metres, such as 2x1.5
    #[arg(long, value_name = "XxY", value_parser = size_m)]
    size: Option<[f64; 2]>,
    /// The floater's mass in kilograms
    #[arg(long, value_name = "KG", value_parser = within(0.2, 1000.0))]
    mass: Option<f64>,
    /// The table's lag in seconds, if it is known
    #[arg(long, value_name = "S", value_parser = within(0.0, 5.0))]
    lag: Option<f64>,
    /// Describe a bench without a tether
    #[arg(long)]
    no_tether: bool,
    /// Print the files written and kept as JSON
    #[arg(long)]
    json: bool,
}

fn size_m(text: &str) -> Result<[f64; 2], String> {
    let side_m = |text| within(0.25, 20.0)(text).ok();
    let size_m = text.split_once(['x', 'X', '×']).and_then(|(x, y)| Some([side_m(x)?, side_m(y)?]));
    size_m.ok_or_else(|| "give both sides in metres, from 0.25 to 20, such as 2x1.5".to_owned())
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let outline = Outline {
        size_m: arguments.size,
        mass_kg: arguments.mass,
        lag_s: arguments.lag,
        lacks_tether: arguments.no_tether,
    };
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for (name, text) in starting_files(&outline)? {
        let path = arguments.dir.join(name);
        let was_written = write_new(&path, &text).map_err(|error| {
            Failure::bad_input(format_args!(
                "cannot write {}: {error}; choose another folder",
                path.display()
            ))
        })?;
        if was_written { &mut written } else { &mut kept }.push(path.display().to_string());
    }
    if arguments.json {
        output::json(&serde_json::json!({ "written": written, "kept": kept }));
    } else {
        written.iter().for_each(|path| output::result(format_args!("wrote {path}")));
        kept.iter().for_each(|path| output::result(format_args!("kept  {path}, which was already there")));
        let [scenario, bench] =
            ["scenarios/position-lqr.toml", "bench.toml"].map(|name| arguments.dir.join(name));
        output::notice(format_args!(
            "\nNext: tiptilt run {} --bench {}",
            scenario.display(),
            bench.display()
        ));
    }
    Ok(Exit::Passed)
}

fn starting_files(outline: &Outline) -> Result<Vec<(String, String)>, Failure> {
    let (bench, to_fit) = outline.bench()?;
    let scenarios = match *outline == Outline::default() {
        true => BuiltIn::SCENARIOS.all().map(|(name, text)| (name, text.to_owned())).collect(),
        false => fitted_scenarios(&to_fit),
    };
    let mut files = vec![
        ("bench.toml".to_owned(), format!("#:schema ./schemas/bench.json\n\n{bench}")),
        ("schemas/bench.json".to_owned(), format!("{:#}\n", settings::bench_schema())),
        ("schemas/scenario.json".to_owned(), format!("{:#}\n", settings::scenario_schema())),
    ];
    files.extend(scenarios.into_iter().map(|(name, text)| {
        (format!("scenarios/{name}.toml"), format!("#:schema ../schemas/scenario.json\n\n{text}"))
    }));
    Ok(files)
}

/// Creates a file with this text. Returns false, without writing, if the file already exists.
fn write_new(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(text.as_bytes()).map(|()| true),
    }
}
