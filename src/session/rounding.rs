//! Rounds the computed signals of a run on the emulator or hardware, which makes its recording a quarter
//! smaller.

use crate::recording::Header;
use crate::signals::{LOGGED_PREFIX, PlantKind, Row, Signal};

/// The rounding grid: 0.1 µm or 0.1 µN, which is thousands of times finer than any sensor's noise.
const STEPS_PER_UNIT: f64 = 1e7;

/// The signals that are never rounded: measurements, commands and references.
const EXACT: [Signal; 11] = [
    Signal::Time,
    Signal::X,
    Signal::Y,
    Signal::Yaw,
    Signal::Tension,
    Signal::Length,
    Signal::RollCommand,
    Signal::PitchCommand,
    Signal::TargetX,
    Signal::TargetY,
    Signal::TargetTension,
];

/// The signals of a run that are rounded before they are judged and recorded. The cycle never sees the
/// result.
pub struct Rounding(Vec<Signal>);

impl Rounding {
    /// The signals to round in this run. There are none on the twin, whose runs are reproduced exactly. A
    /// law's logged values may have any magnitude, so they are not rounded either.
    pub fn of(header: &Header) -> Self {
        let is_rounded = |signal: &Signal| {
            header.plant != PlantKind::Twin
                && !EXACT.contains(signal)
                && !signal.name().starts_with(LOGGED_PREFIX)
        };
        Self(header.signals.iter().filter(is_rounded).collect())
    }

    pub fn apply(&self, row: &mut Row) {
        for signal in &self.0 {
            row[*signal] = (row[*signal] * STEPS_PER_UNIT).round() / STEPS_PER_UNIT + 0.0;
        }
    }
}
