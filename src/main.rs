//! tiptilt: a hardware-in-the-loop controller for a tip-tilt air-bearing table.

mod analysis;
mod cli;
mod control;
mod cycle;
mod emulator;
mod experiment;
mod hardware;
mod recording;
mod runtime;
mod safety;
mod scenario;
mod server;
mod settings;
mod signals;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod twin;

fn main() -> std::process::ExitCode {
    cli::main()
}
