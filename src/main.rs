//! tiptilt: a hardware-in-the-loop controller for a tip-tilt air-bearing table.

mod cli;
mod controller;
mod daemon;
mod plants;
mod recording;
mod report;
mod session;
mod settings;
mod signals;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod workflows;

fn main() -> std::process::ExitCode {
    cli::main()
}
