//! `tiptilt init`

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::cli::{Exit, Failure, output};
use crate::settings;
use crate::settings::BuiltIn;

/// Write a commented bench file and scenarios to start from
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tiptilt init lab\n  tiptilt run lab/scenarios/tension.toml --bench lab/bench.toml"
)]
pub struct Arguments {
    /// The folder to fill. Files that are already there are kept
    #[arg(default_value = ".")]
    dir: PathBuf,
    /// Print the files written and kept as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    let (mut written, mut kept) = (Vec::new(), Vec::new());
    for (name, text) in starting_files() {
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

fn starting_files() -> Vec<(String, String)> {
    let bench = BuiltIn::BENCHES.text("reference").unwrap_or_default();
    let mut files = vec![
        ("bench.toml".to_owned(), format!("#:schema ./schemas/bench.json\n\n{bench}")),
        ("schemas/bench.json".to_owned(), format!("{:#}\n", settings::bench_schema())),
        ("schemas/scenario.json".to_owned(), format!("{:#}\n", settings::scenario_schema())),
    ];
    files.extend(BuiltIn::SCENARIOS.all().map(|(name, text)| {
        (format!("scenarios/{name}.toml"), format!("#:schema ../schemas/scenario.json\n\n{text}"))
    }));
    files
}

/// False if the file exists already.
fn write_new(path: &Path, text: &str) -> io::Result<bool> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
        file => file?.write_all(text.as_bytes()).map(|()| true),
    }
}
