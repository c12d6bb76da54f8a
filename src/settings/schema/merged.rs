//! A scenario together with its bench.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Bench, Scenario};
use crate::settings::{Problem, suggest};
use crate::signals::{
    FlightColumns, LOGGED_PREFIX, LinkStatus, Mode, PayloadSignalError, PlantKind, ShadowSample, Signal,
    SignalError, SignalName, SignalTable, VehicleColumns, logged_signal,
};

/// A scenario and its bench, with every layer merged.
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
        FlightColumns::add_to(&mut table)
            .map_err(|error| Problem::new("", "the flight's signals do not fit", error.to_string()))?;
        VehicleColumns::add_to(&mut table, self.bench.floater.thrusters.is_some(), self.bench.dock.is_some())
            .map_err(|error| {
                Problem::new("", "the signals of the thrusters and the dock do not fit", error.to_string())
            })?;
        self.bench.payload_set().add_to(&mut table).map_err(|PayloadSignalError { body, error }| {
            let key = body.map_or(String::new(), |body| format!("body[{body}].name"));
            Problem::new(key, "its signals do not fit among the run's", error.to_string())
        })?;
        if self.hands_over() {
            // The law's reply to the hello shows whether it logs these, and adds any others that it logs.
            let refusal = |error: SignalError| {
                Problem::new("", "the external law's signals do not fit", error.to_string())
            };
            LinkStatus::add_signals(&mut table).map_err(refusal)?;
            for name in self.logged_values_read() {
                logged_signal(&mut table, &name).map_err(refusal)?;
            }
        }
        for (key, check) in self.scenario.checks_and_metrics() {
            let key = format!("{key}.signal");
            check.signal.map(|name| signal_named(&table, &key, &name)).transpose()?;
        }
        Ok(table)
    }

    /// Whether a step hands over to the external law.
    pub fn hands_over(&self) -> bool {
        self.scenario.steps.iter().any(|step| step.mode == Some(Mode::External))
    }

    /// The external law's own names for the logged values that checks and waits read.
    pub fn logged_values_read(&self) -> Vec<String> {
        let checked = self.scenario.checks_and_metrics().filter_map(|(_, check)| check.signal);
        let awaited = self.scenario.steps.iter().filter_map(|step| Some(step.wait_for?.signal));
        let names =
            checked.chain(awaited).filter_map(|name| name.strip_prefix(LOGGED_PREFIX).map(str::to_owned));
        BTreeSet::from_iter(names).into_iter().collect()
    }

    /// Checks the rules that span several keys. Preflight checks those that need gains or devices.
    pub fn validate(&self, plant: PlantKind) -> Result<(), Problem> {
        self.bench.validate()?;
        if plant != PlantKind::Hardware {
            self.bench.validate_twin(&self.scenario.start)?;
        }
        self.signal_table(plant)?;
        self.scenario
            .metrics
            .iter()
            .enumerate()
            .try_for_each(|(index, metric)| metric.validate_metric(index))?;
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
