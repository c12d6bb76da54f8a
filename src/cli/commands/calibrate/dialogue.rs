//! Prompts for the operator, which `--yes` skips.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stdin};

use crate::cli::stderr::Stderr;
use crate::cli::{Exit, Failure, output};

pub struct Dialogue {
    /// Whether `--yes` was given, so that no prompt waits for Enter.
    hands_off: bool,
}

impl Dialogue {
    /// Creates a dialogue. Without `--yes` it requires a terminal, because a read might otherwise never
    /// return.
    pub fn new(yes: bool) -> Result<Self, Failure> {
        if !yes && !stdin().is_terminal() {
            return Err(Failure::bad_input("there is no terminal to ask on; pass --yes to go ahead unasked"));
        }
        Ok(Self { hands_off: yes })
    }

    /// Prints an instruction and waits for the operator to confirm it. With `--yes` it does not wait.
    pub fn instruct(&self, instruction: impl Display) -> Result<(), Failure> {
        if self.hands_off {
            output::notice(instruction);
            return Ok(());
        }
        match read_answer(format_args!("{instruction} [Enter]"))?.to_lowercase().as_str() {
            "" | "y" | "yes" => Ok(()),
            _ => Err(cancelled()),
        }
    }

    /// Repeats a question until `parse` accepts the answer. With `--yes` it fails instead, and suggests
    /// `flags`.
    pub fn ask<T, E: Display>(
        &self,
        question: &str,
        flags: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T, Failure> {
        if self.hands_off {
            return Err(Failure::bad_input(format_args!("--yes asks nothing, so pass {flags}")));
        }
        loop {
            match parse(&read_answer(question)?) {
                Ok(answer) => return Ok(answer),
                Err(why) => output::notice(why),
            }
        }
    }
}

fn read_answer(prompt: impl Display) -> Result<String, Failure> {
    let _ = write!(Stderr, "{prompt} ");
    let mut line = String::new();
    match stdin().read_line(&mut line) {
        Ok(1..) => Ok(line.trim().to_owned()),
        _ => Err(cancelled()),
    }
}

fn cancelled() -> Failure {
    Failure { exit: Exit::Interrupted, message: "cancelled; nothing was changed".to_owned() }
}
