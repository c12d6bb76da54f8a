//! Calibrations, which measure a bench's parameters and save them in its file.
//!
//! The sensors are calibrated from readings at rest. Each of the other calibrations is a [`Procedure`]: a
//! generated scenario, so that it has a run's limits, faults and safe stop.

mod bench_file;
mod calibration;
pub mod camera;
mod error;
mod flatness;
mod flatness_map;
mod lag;
mod legs;
mod level;
pub mod load_cell;
mod overrides;
mod response;
mod statistics;
mod steady;
#[cfg(test)]
mod tests;
mod tether;
mod trace;
mod trial;

pub use bench_file::BenchFile;
pub use calibration::{Calibration, Change};
pub use error::CalibrationError;
pub use flatness::FlatnessTour;
pub use lag::LagTest;
pub use legs::LegTest;
pub use level::LevelHold;
pub use steady::{RawSensor, SteadyReading};
pub use tether::TetherSweep;
pub use trial::{Procedure, Trial};
