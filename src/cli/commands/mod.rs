//! The subcommands, one module each.

mod benchmark;
mod bode;
mod calibrate;
mod check;
mod compare;
mod completions;
mod ctl;
mod emulate;
mod export;
mod home;
mod identify;
mod init;
mod jog;
mod level;
mod net;
mod probe;
mod replay;
mod report;
mod reset;
mod run;
mod runs;
mod schema;
mod serve;
mod sweep;
mod test;
mod tune;

use clap::Subcommand;

use super::{Exit, Failure};

#[derive(Subcommand)]
pub enum Command {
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
    Runs(runs::Arguments),
    Export(export::Arguments),
    Report(report::Arguments),
    Replay(replay::Arguments),
    Compare(compare::Arguments),
    Identify(identify::Arguments),
    Net(net::Arguments),
    Bode(bode::Arguments),
    Init(init::Arguments),
    Schema(schema::Arguments),
    Completions(completions::Arguments),
    #[command(hide = true)]
    Benchmark(benchmark::Arguments),
}

impl Command {
    pub fn run(self, program: fn() -> clap::Command) -> Result<Exit, Failure> {
        match self {
            Self::Run(arguments) => run::run(arguments),
            Self::Check(arguments) => check::run(arguments),
            Self::Tune(arguments) => tune::run(arguments),
            Self::Test(arguments) => test::run(arguments),
            Self::Sweep(arguments) => sweep::run(arguments),
            Self::Serve(arguments) => serve::run(arguments),
            Self::Ctl(arguments) => ctl::run(arguments),
            Self::Probe(arguments) => probe::run(arguments),
            Self::Calibrate(arguments) => calibrate::run(arguments),
            Self::Jog(arguments) => jog::run(arguments),
            Self::Home(arguments) => home::run(arguments),
            Self::Level(arguments) => level::run(arguments),
            Self::Reset(arguments) => reset::run(arguments),
            Self::Emulate(arguments) => emulate::run(arguments),
            Self::Runs(arguments) => runs::run(arguments),
            Self::Export(arguments) => export::run(arguments),
            Self::Report(arguments) => report::run(arguments),
            Self::Replay(arguments) => replay::run(arguments),
            Self::Compare(arguments) => compare::run(arguments),
            Self::Identify(arguments) => identify::run(arguments),
            Self::Net(arguments) => net::run(arguments),
            Self::Bode(arguments) => bode::run(arguments),
            Self::Init(arguments) => init::run(arguments),
            Self::Schema(arguments) => schema::run(arguments),
            Self::Completions(arguments) => completions::run(arguments, program()),
            Self::Benchmark(arguments) => benchmark::run(arguments),
        }
    }
}
