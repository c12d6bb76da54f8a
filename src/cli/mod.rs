//! The command line: one file a subcommand.

mod batch;
mod benchmark;
mod calibrate;
mod check;
mod compare;
mod completions;
mod ctl;
mod devices;
mod emulate;
mod exit;
mod export;
mod home;
mod identify;
mod init;
mod jog;
mod level;
mod logging;
mod narrator;
mod numbers;
mod options;
mod output;
mod probe;
mod progress;
mod reading;
mod remote;
mod replay;
mod report;
mod reset;
mod run;
mod schema;
mod serve;
mod sweep;
mod test;
mod tune;
mod verdict;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use exit::{Exit, Failure};

/// Hardware-in-the-loop controller and digital twin for a tip-tilt air-bearing table
#[derive(Parser)]
#[command(version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    logging: logging::Options,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Check(check::Arguments),
    Tune(tune::Arguments),
    Test(test::Arguments),
    Sweep(sweep::Arguments),
    Serve(serve::Arguments),
    Ctl(ctl::Arguments),
    Probe(probe::Arguments),
    Calibrate(calibrate::Arguments),
    Jog(jog::Arguments),
    Home(home::Arguments),
    Level(level::Arguments),
    Reset(reset::Arguments),
    Emulate(emulate::Arguments),
    Export(export::Arguments),
    Report(report::Arguments),
    Replay(replay::Arguments),
    Compare(compare::Arguments),
    Identify(identify::Arguments),
    Init(init::Arguments),
    Schema(schema::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    Benchmark(benchmark::Arguments),
}

pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    logging::start(&arguments.logging);
    let result = match arguments.command {
        Command::Run(arguments) => run::run(arguments),
        Command::Check(arguments) => check::run(arguments),
        Command::Tune(arguments) => tune::run(arguments),
        Command::Test(arguments) => test::run(arguments),
        Command::Sweep(arguments) => sweep::run(arguments),
        Command::Serve(arguments) => serve::run(arguments),
        Command::Ctl(arguments) => ctl::run(arguments),
        Command::Probe(arguments) => probe::run(arguments),
        Command::Calibrate(arguments) => calibrate::run(arguments),
        Command::Jog(arguments) => jog::run(arguments),
        Command::Home(arguments) => home::run(arguments),
        Command::Level(arguments) => level::run(arguments),
        Command::Reset(arguments) => reset::run(arguments),
        Command::Emulate(arguments) => emulate::run(arguments),
        Command::Export(arguments) => export::run(arguments),
        Command::Report(arguments) => report::run(arguments),
        Command::Replay(arguments) => replay::run(arguments),
        Command::Compare(arguments) => compare::run(arguments),
        Command::Identify(arguments) => identify::run(arguments),
        Command::Init(arguments) => init::run(arguments),
        Command::Schema(arguments) => schema::run(arguments),
        Command::Completions(arguments) => completions::run(arguments),
        Command::Benchmark(arguments) => benchmark::run(arguments),
    };
    let exit = result.unwrap_or_else(|failure| {
        output::notice(format_args!("error: {}", failure.message));
        failure.exit
    });
    exit.into()
}
