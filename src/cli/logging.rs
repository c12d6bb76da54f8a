//! Logging to standard error.

use std::io::{IsTerminal, stderr};

use tracing::level_filters::LevelFilter;

use super::stderr::Stderr;

#[derive(clap::Args)]
#[command(next_help_heading = "Logging")]
pub struct Options {
    /// Least severe level to log: off, error, warn, info, debug or trace
    #[arg(long, global = true, env = "TIPTILT_LOG", default_value = "info", value_name = "LEVEL")]
    log_level: LevelFilter,
    /// Log as text, or as one JSON object per line
    #[arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")]
    log_format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

pub fn start(options: &Options) {
    let builder = tracing_subscriber::fmt()
        .with_writer(|| Stderr)
        .with_max_level(options.log_level)
        .log_internal_errors(false);
    match options.log_format {
        Format::Text => builder.with_ansi(stderr().is_terminal()).with_target(false).init(),
        Format::Json => builder.json().init(),
    }
}
