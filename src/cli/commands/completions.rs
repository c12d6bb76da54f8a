//! `tiptilt completions`

use clap_complete::Shell;

use crate::cli::{Exit, Failure, output};

/// Print shell completions
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  tiptilt completions bash > ~/.local/share/bash-completion/completions/tiptilt"
)]
pub struct Arguments {
    /// The shell to generate completions for
    shell: Shell,
}

/// Prints the completion script. `program` is the top-level `tiptilt` command.
pub fn run(arguments: Arguments, mut program: clap::Command) -> Result<Exit, Failure> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut program, "tiptilt", &mut script);
    output::result(String::from_utf8_lossy(&script).trim_end());
    Ok(Exit::Passed)
}
