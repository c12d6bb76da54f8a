//! The command line: its subcommands, and the helpers that they share.

mod batch;
mod commands;
mod devices;
mod exit;
mod labels;
mod logging;
mod numbers;
mod options;
mod output;
mod progress;
mod reading;
mod remote;
mod run_progress;
mod stderr;
mod verdict;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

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
    stderr::queue_panics();
    let exit = std::panic::catch_unwind(run);
    stderr::flush();
    match exit.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Exit::Passed if output::has_failed() => Exit::Fault.into(),
        exit => exit.into(),
    }
}

fn run() -> Exit {
    let arguments = match Arguments::try_parse() {
        Ok(arguments) => arguments,
        Err(misuse) if misuse.use_stderr() => misuse.exit(),
        Err(help) => {
            output::print(|| help.print());
            return Exit::Passed;
        }
    };
    logging::start(&arguments.logging);
    arguments.command.run(Arguments::command).unwrap_or_else(|failure| {
        output::notice(format_args!("error: {}", failure.message));
        failure.exit
    })
}
