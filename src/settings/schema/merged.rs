//! A scenario together with its bench.

use serde::{Deserialize, Serialize};

use super::{Bench, Scenario};
use crate::settings::{Problem, suggest};
use crate::signals::{PlantKind, ShadowSample, Signal, SignalName, SignalTable};

/// Every layer, merged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Settings {
    #[serde(flatten)]
    pub scenario: Scenario,
    #[serde(flatten)]
    pub bench: Bench,
}

impl Settings {
    /// The signals of a run on `plant`. Whatever adds signals to a run adds them here.
    pub fn signal_table(&self, plant: PlantKind) -> Result<SignalTable, Problem> {
        let mut table = SignalTable::default();
        if plant != PlantKind::Twin {
            ShadowSample::add_signals(&mut table).map_err(|error| {
                Problem::new("", "the shadow twin's signals do not fit", error.to_string())
            })?;
        }
        for (index, check) in self.scenario.checks.iter().enumerate() {
            let key = format!("check[{index}].signal");
            check.signal.map(|name| signal_named(&table, &key, &name)).transpose()?;
        }
        Ok(table)
    }

    /// Checks across keys. Those that need gains or devices are the preflight's.
    pub fn validate(&self, plant: PlantKind) -> Result<(), Problem> {
        self.bench.validate()?;
        if plant != PlantKind::Hardware {
            self.bench.validate_twin(&self.scenario.start)?;
        }
        self.signal_table(plant)?;
        self.scenario.checks.iter().enumerate().try_for_each(|(index, check)| check.validate(index))
    }
}

/// The signal that `key` in a user's file names.
pub fn signal_named(table: &SignalTable, key: &str, name: &str) -> Result<Signal, Problem> {
    let parsed = name.parse::<SignalName>().ok();
    parsed.and_then(|name| table.find(name)).ok_or_else(|| {
        if parsed.is_some_and(ShadowSample::is_signal) {
            let what = format!("{name} comes from the shadow twin, which does not run beside the twin");
            return Problem::new(key, what, "use --plant emulator or hardware, and list those in `plants`");
        }
        let signals: Vec<_> = table.iter().collect();
        let known: Vec<_> = signals.iter().map(Signal::name).collect();
        Problem::new(key, format!("unknown signal {name:?}"), suggest(name, &known))
    })
}
