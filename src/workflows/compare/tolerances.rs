//! The tolerances of a comparison.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::recording::Log;
use crate::settings::{Document, Problem, SettingsError, signal_named};
use crate::signals::{Signal, SignalTable};

/// The name of the distance between the two floaters, which can be given a tolerance like a signal.
pub const POSITION: &str = "position_m";

/// The built-in signals that are compared whenever both runs have them. A tolerance adds any other.
const USUAL: &[Signal] = &[
    Signal::X,
    Signal::Y,
    Signal::Yaw,
    Signal::Tension,
    Signal::TensionFiltered,
    Signal::VelocityX,
    Signal::VelocityY,
    Signal::RollCommand,
    Signal::PitchCommand,
    Signal::Roll,
    Signal::Pitch,
    Signal::Length,
    Signal::PositionError,
];

/// The tolerances by which `tiptilt compare` judges.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub struct Tolerances {
    /// The tolerances by signal name, or `position_m` for the distance between the floaters. Other signals
    /// are not judged.
    pub(super) signals: BTreeMap<String, Tolerance>,
    #[serde(default)]
    pub(super) overlap: MinOverlap,
    /// Whether these are the built-in tolerances, which skip absent signals. Every signal in a file must be
    /// present.
    #[serde(skip)]
    pub(super) built_in: bool,
}

/// One signal's tolerance. A sample may differ by `absolute`, or by `relative` times the magnitude of A's
/// value, whichever is larger.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Tolerance {
    /// The absolute tolerance, in the signal's unit.
    #[schemars(range(min = 0))]
    pub absolute: f64,
    /// The relative tolerance, as a fraction such as 0.05.
    #[schemars(range(min = 0, max = 1))]
    pub relative: f64,
    /// The fraction of the samples that may lie outside the tolerance.
    #[schemars(range(min = 0, max = 1))]
    pub outliers: f64,
}

impl Tolerance {
    pub fn at(self, value: f64) -> f64 {
        self.absolute.max(self.relative * value.abs())
    }
}

/// The least fraction of each run that must overlap the other.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
pub struct MinOverlap {
    #[schemars(range(min = 0, max = 1))]
    pub shorter: f64,
    #[schemars(range(min = 0, max = 1))]
    pub longer: f64,
}

impl Default for MinOverlap {
    fn default() -> Self {
        Self { shorter: 0.5, longer: 0.2 }
    }
}

impl Default for Tolerances {
    fn default() -> Self {
        let signals =
            [(POSITION, 0.01), ("x_m", 0.01), ("y_m", 0.01), ("tension_n", 0.02), ("length_m", 0.005)];
        let tolerance = |name: &str, absolute| {
            let relative = if name == "length_m" { 0.0 } else { 0.1 };
            (name.to_owned(), Tolerance { absolute, relative, outliers: 0.0 })
        };
        Self {
            signals: signals.map(|(name, absolute)| tolerance(name, absolute)).into(),
            overlap: MinOverlap::default(),
            built_in: true,
        }
    }
}

impl Tolerances {
    /// Reads a tolerance file, which may name any of the `known` signals.
    pub fn read(path: &Path, known: &SignalTable) -> Result<Self, SettingsError> {
        let document = Document::read(path)?;
        let tolerances: Self = document.to()?;
        tolerances.validate(known).map_err(|problem| document.locate(problem))?;
        Ok(tolerances)
    }

    fn validate(&self, known: &SignalTable) -> Result<(), Problem> {
        if self.signals.is_empty() {
            return Err(Problem::new("signals", "is empty", "add a line such as x_m = { absolute = 0.005 }"));
        }
        for name in self.signals.keys().filter(|name| *name != POSITION) {
            let key = format!("signals.{name}");
            if matches!(signal_named(known, &key, name)?, Signal::Time | Signal::State | Signal::Mode) {
                return Err(Problem::new(key, "cannot be resampled", "remove it"));
            }
        }
        Ok(())
    }

    pub(super) fn of(&self, name: &str) -> Option<Tolerance> {
        self.signals.get(name).copied()
    }

    /// Relaxes the built-in tension tolerance for a run of this length against a twin that is known to
    /// predict it well. A slowly approaching floater reaches the tether's end at a slightly different moment
    /// in every run, so a few samples may be outliers. The two runs' peak tensions must agree, so that a jerk
    /// is not excused in the same way.
    pub fn with_room_for_contact(mut self, duration_s: f64, runs: [&Log; 2]) -> Self {
        const CONTACT_S: f64 = 1.5;
        let peak_n =
            |run: &Log| run.series(Signal::Tension)?.samples().map(|[_, value]| value).reduce(f64::max);
        if let Some(tension) = self.signals.get_mut("tension_n").filter(|_| self.built_in)
            && let [Some(a_n), Some(b_n)] = runs.map(peak_n)
            && (b_n - a_n).abs() <= tension.at(a_n)
        {
            tension.outliers = (CONTACT_S / duration_s).min(0.1);
        }
        self
    }

    /// Whether a comparison uses this signal, so that a log must keep it.
    pub fn covers(&self, signal: &Signal) -> bool {
        USUAL.contains(signal)
            || !Signal::BUILT_IN.contains(signal)
            || self.signals.contains_key(signal.name())
    }
}
