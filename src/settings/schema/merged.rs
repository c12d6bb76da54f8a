//! A scenario together with its bench.

use serde::{Deserialize, Serialize};

use super::{Bench, Scenario};
use crate::settings::Problem;
use crate::signals::PlantKind;

/// Every layer, merged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Settings {
    #[serde(flatten)]
    pub scenario: Scenario,
    #[serde(flatten)]
    pub bench: Bench,
}

impl Settings {
    /// Checks across keys. Those that need gains or devices are the preflight's.
    pub fn validate(&self, plant: PlantKind) -> Result<(), Problem> {
        self.bench.validate()?;
        if plant != PlantKind::Hardware {
            self.bench.validate_twin(&self.scenario.start)?;
        }
        self.scenario.checks.iter().enumerate().try_for_each(|(index, check)| check.validate(index))
    }
}
