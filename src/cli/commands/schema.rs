//! `tiptilt schema`

use crate::cli::{Exit, Failure, output};
use crate::session::verdict::Summary;
use crate::settings;

/// Print a JSON Schema for editors
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tiptilt schema scenario > scenario.schema.json\n\n\
    Then begin each scenario with the line `#:schema ./scenario.schema.json`.")]
pub struct Arguments {
    /// The kind of file to describe
    kind: Kind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    Bench,
    Scenario,
    /// A run's summary.json
    Summary,
}

pub fn run(arguments: Arguments) -> Result<Exit, Failure> {
    output::json(&match arguments.kind {
        Kind::Bench => settings::bench_schema(),
        Kind::Scenario => settings::scenario_schema(),
        Kind::Summary => settings::json_schema::<Summary>(),
    });
    Ok(Exit::Passed)
}
