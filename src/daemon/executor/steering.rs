//! Validates an operator's requests in the same way as the preflight validates a scenario file.

use crate::session::{Measured, Planner};
use crate::settings::Problem;

#[derive(Clone)]
pub struct Steering {
    pub planner: Planner,
    /// The bench and its conditions as measured at arming.
    pub measured: Measured,
}

impl Steering {
    /// Rechecks the loops that the last request uses, at the measured rates, and returns the warnings.
    pub fn review(&mut self) -> Result<Vec<String>, Problem> {
        let (warnings, loops) = self.planner.take_findings();
        loops
            .iter()
            .try_for_each(|in_use| in_use.recheck(&self.measured.bench, &self.measured.conditions))?;
        Ok([warnings, self.planner.take_adjustments()].concat())
    }
}
