//! Measures what a bench file cannot know, and writes it there.
//!
//! The sensors are calibrated from readings at rest. The legs, the level and the tether are each a
//! [`Procedure`]: a generated scenario, so that it has a run's limits, faults and safe stop.

mod bench_file;
pub mod camera;
mod disguise;
mod legs;
mod level;
pub mod load_cell;
mod steady;
#[cfg(test)]
mod tests;
mod tether;
mod trace;
mod trial;

use serde::Serialize;
use serde_json::{Map, Value, json};

pub use bench_file::BenchFile;
pub use legs::LegTest;
pub use level::LevelHold;
pub use steady::{Gauge, Steady};
pub use tether::TetherSweep;
pub use trial::{Procedure, Trial};

use crate::plants::hardware::OpenError;
use crate::session::{Run, RunError};

/// A result that has passed its sanity checks.
#[derive(Debug, Default, Serialize)]
pub struct Finding {
    pub changes: Vec<Change>,
    /// By names that end in their unit.
    pub figures: Map<String, Value>,
    /// The figures in words, and what to do about them.
    pub notes: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub key: String,
    /// The value in effect, or null if there was none.
    pub old: Value,
    pub new: Value,
}

impl Finding {
    fn change(&mut self, key: impl Into<String>, old: impl Serialize, new: impl Serialize) {
        self.changes.push(Change { key: key.into(), old: json!(old), new: json!(new) });
    }

    fn figure(&mut self, name: impl Into<String>, value: impl Serialize) {
        self.figures.insert(name.into(), json!(value));
    }
}

pub enum CalibrationError {
    /// The measurement makes no sense. It says why, and what to try.
    Implausible(String),
    /// A sensor gave nothing to measure.
    Silent(String),
    Open(OpenError),
    Run(RunError),
    /// A fault or a signal ended the procedure.
    Unfinished(Box<Run>),
}

fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    Some((values.get(values.len() / 2)? + values[(values.len() - 1) / 2]) / 2.0)
}

fn rms(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(|value| value * value).sum::<f64>() / count).sqrt()
}
