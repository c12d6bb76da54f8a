//! Why a run ended.

use std::fmt;

use crate::settings::Wait;
use crate::signals::{Blocker, Event};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Completed,
    /// A stop request or a signal ended the run.
    Stopped,
    Faulted,
    NeverArmed(Blocker),
    PrepareTimedOut {
        error_m: f64,
    },
    /// The step, counted from 0, timed out or was still waiting when the run ended.
    WaitTimedOut {
        step: usize,
        wait: Wait,
        value: Option<f64>,
    },
    /// Waits delayed this step past the end of the run.
    OutOfTime {
        step: usize,
    },
    /// The floater was this far from its release state at release time.
    ReleaseMissed {
        error_m: f64,
        error_m_s: f64,
    },
    /// A fault from an earlier run is still latched.
    Latched,
    /// Another process has the bench.
    Busy,
    /// A device cannot be opened, or stays silent.
    Unreachable,
    /// The recording is truncated, and ends before the run did.
    Cut,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Completed => write!(f, "the scenario ran to its end"),
            Self::Stopped => write!(f, "interrupted"),
            Self::Latched => write!(f, "a fault is latched"),
            Self::Busy => write!(f, "the bench is busy"),
            Self::Unreachable => write!(f, "a device cannot be reached"),
            Self::Cut => write!(f, "the recording is cut"),
            Self::Faulted => write!(f, "a fault stopped the run"),
            Self::NeverArmed(blocker) => write!(f, "could not arm: {blocker}"),
            Self::PrepareTimedOut { error_m } => {
                write!(
                    f,
                    "the floater did not settle within prepare.timeout_s; it was {:.1} mm away",
                    error_m * 1e3
                )
            }
            Self::WaitTimedOut { step, wait, value } => {
                write!(f, "step[{step}] waited in vain for {}", wait.signal)?;
                wait.min.map_or(Ok(()), |min| write!(f, " ≥ {min}"))?;
                wait.max.map_or(Ok(()), |max| write!(f, " ≤ {max}"))?;
                value.map_or(Ok(()), |value| write!(f, "; it was {value:.5}"))
            }
            &Self::ReleaseMissed { error_m, error_m_s } => {
                write!(
                    f,
                    "{}; raise release_after_s, or start nearer",
                    Event::ReleaseMissed { error_m, error_m_s }
                )
            }
            Self::OutOfTime { step } => {
                write!(f, "waiting moved step[{step}] past the end; raise duration_s")
            }
        }
    }
}
