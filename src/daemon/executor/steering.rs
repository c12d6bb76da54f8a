//! Checks an operator's requests as the preflight checks a file's.

use crate::session::{Measured, Planner};
use crate::settings::Problem;

#[derive(Clone)]
pub struct Steering {
    pub planner: Planner,
    /// As of arming.
    pub measured: Measured,
}

impl Steering {
    /// Checks the loops that the last request closes at the measured rates too, and returns the warnings.
    pub fn review(&mut self) -> Result<Vec<String>, Problem> {
        let (warnings, loops) = self.planner.take_findings();
        loops
            .iter()
            .try_for_each(|in_use| in_use.recheck(&self.measured.bench, &self.measured.conditions))?;
        Ok([warnings, self.planner.take_adjustments()].concat())
    }
}
