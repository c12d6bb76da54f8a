//! What can go wrong with an external law.

use std::io;

use crate::signals::{Fault, MAX_LOGGED, SignalError};

/// An error of the external law. Each message is worded to follow the law's name.
#[derive(Debug, thiserror::Error)]
pub enum LawError {
    #[error("cannot be started: {0}; check the program's name and its folder")]
    Spawn(io::Error),
    #[error(
        "cannot be reached: controller.{key} = {address:?}: {cause}; give a usable address and port, such as 127.0.0.1:5600"
    )]
    Address { key: &'static str, address: String, cause: io::Error },
    #[error("was cut off: {0}")]
    Io(#[from] io::Error),
    #[error("exited")]
    Exited,
    #[error(
        "did not answer within {0} s; check that it runs and flushes each reply, or raise controller.timeout_s"
    )]
    Silent(f64),
    #[error("does not read its standard input; read one line for each reply")]
    NotReading,
    #[error("sent a line of over {0} bytes; end each reply with a line break")]
    EndlessLine(usize),
    #[error("sent {0:?}, which is not a reply; if that is a stray print, write it to standard error instead")]
    StrayPrint(String),
    #[error("sent a number that is not finite, in {0:?}")]
    NotFinite(String),
    #[error("sent {text:?}: {cause}")]
    Malformed { text: String, cause: serde_json::Error },
    #[error("sent {0:?}; a reply needs the observation's `seq`, and `accel_m_s2`")]
    Incomplete(String),
    #[error(
        "sent {sent} bytes; a reply is {expected} little-endian doubles, and the first is the observation's `seq`"
    )]
    Packing { sent: usize, expected: String },
    #[error("asked for packed doubles, which only UDP carries; use JSON, or set controller.udp")]
    PackedLines,
    #[error("answered observation {0}, which it has not been sent; return the observation's own `seq`")]
    UnknownSeq(u64),
    #[error(
        "sent `{0}`, which is for thrusters, and the floater has none; leave it out, or set floater.thrusters"
    )]
    Thrusters(&'static str),
    #[error("sent `spool_speed_m_s`, and the bench has no spool; leave it out, or set drives.spool")]
    NoSpool,
    #[error("names {0} values to log; log at most {MAX_LOGGED}")]
    TooManyLogged(usize),
    #[error("names a value to log that cannot be a signal: {0}")]
    Signal(#[from] SignalError),
    #[error(
        "does not log `{0}`, and the scenario reads law_{0}; name it under \"log\" in the reply to the hello"
    )]
    NotLogged(String),
    #[error("was interrupted")]
    Interrupted,
}

impl LawError {
    /// The fault that this error raises. It is `None` for an interrupt, and for a timeout, which the cycle
    /// detects by its own deadline.
    pub fn fault(&self) -> Option<Fault> {
        match self {
            Self::Silent(_) | Self::Interrupted => None,
            Self::Exited | Self::Io(_) => Some(Fault::ControllerExited),
            _ => Some(Fault::ControllerInvalid),
        }
    }
}

/// The error for a law that failed before its first observation.
#[derive(Debug, thiserror::Error)]
#[error("the controller `{name}` {cause}{exit_report}")]
pub struct StartError {
    pub name: String,
    pub cause: Box<LawError>,
    /// The program's exit status and its error output.
    pub exit_report: String,
}

impl StartError {
    pub fn is_interrupt(&self) -> bool {
        matches!(*self.cause, LawError::Interrupted)
    }
}
