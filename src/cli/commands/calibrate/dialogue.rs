//! Questions for the operator, who may be a script.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stdin};

use crate::cli::stderr::Stderr;
use crate::cli::{Exit, Failure, output};

pub struct Dialogue {
    /// Whether nobody is going to press Enter.
    hands_off: bool,
}

impl Dialogue {
    /// Without a terminal there is nobody to ask, and a read might never return.
    pub fn new(yes: bool) -> Result<Self, Failure> {
        if !yes && !stdin().is_terminal() {
            return Err(Failure::bad_input("there is no terminal to ask on; pass --yes to go ahead unasked"));
        }
        Ok(Self { hands_off: yes })
    }

    /// Returns once the operator has done as asked, or at once with `--yes`.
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

    /// Asks until `parse` accepts the answer. `flags` are those that would have answered it.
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
