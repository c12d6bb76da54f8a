//! The command line: its subcommands, and the helpers that they share.

mod batch;
mod commands;
mod devices;
mod exit;
mod logging;
mod narrator;
mod numbers;
mod options;
mod output;
mod progress;
mod reading;
mod remote;
mod verdict;

use std::process::ExitCode;

use clap::Parser;

use exit::{Exit, Failure};

/// Hardware-in-the-loop controller and digital twin for a tip-tilt air-bearing table
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    logging: logging::Options,
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    logging::start(&arguments.logging);
    let result = arguments.command.run();
    let exit = result.unwrap_or_else(|failure| {
        output::notice(format_args!("error: {}", failure.message));
        failure.exit
    });
    exit.into()
}
