//! How a run ended.

use std::fmt::Display;

use crate::controller::scenario::Ending;
use crate::session::runtime::RunLog;
use crate::signals::DriveError;

/// All that a verdict needs besides the checks' own samples.
#[derive(Debug, Default)]
pub struct RunEnd {
    pub log: RunLog,
    /// A more detailed message, which replaces the ending's own.
    pub detail: Option<String>,
    /// Why the table may not be level.
    pub unconfirmed_stop: Option<DriveError>,
    pub tare_n: Option<f64>,
    /// Warnings for the summary, whatever the outcome.
    pub warnings: Vec<String>,
}

impl RunEnd {
    pub fn of(log: RunLog) -> Self {
        Self { log, ..Self::default() }
    }

    /// The end of a run that was refused before its first cycle.
    pub fn refused(ending: Ending, why: impl Display) -> Self {
        let mut end = Self { detail: Some(why.to_string()), ..Self::default() };
        end.log.ending = Some(ending);
        end
    }
}
