//! Why a calibration has no result.

use crate::session::{Run, SessionError};
use crate::signals::{Blocker, Device};
use crate::workflows::prediction::Agreement;

pub enum CalibrationError {
    Implausible(Implausible),
    /// A sensor gave no usable reading. The text is its driver's diagnosis.
    Silent(Device, String),
    /// The camera does not see the floater. The text is its driver's diagnosis.
    FloaterUnseen(String),
    Session(SessionError),
    /// A fault or a signal ended the procedure.
    Unfinished(Box<Run>),
}

impl From<SessionError> for CalibrationError {
    fn from(error: SessionError) -> Self {
        Self::Session(error)
    }
}

impl From<Implausible> for CalibrationError {
    fn from(why: Implausible) -> Self {
        Self::Implausible(why)
    }
}

/// A sanity check that a measurement failed, with what to try.
#[derive(Debug, thiserror::Error)]
pub enum Implausible {
    #[error("in {wait_s} s, the reading of {device} did not change; check that it senses what you moved")]
    Unchanged { device: Device, wait_s: f64 },
    #[error("in {wait_s} s, the reading of {device} did not come to rest; stop whatever swings or drifts")]
    Unsteady { device: Device, wait_s: f64 },
    #[error("the cell reads in counts and has no scale; give it a known mass")]
    NoScale,
    #[error(
        "the readings are up to {worst_n:.4} N off a straight line, and {tolerance_n:.4} N is allowed; check \
         each mass, and that it hangs freely"
    )]
    NotLinear { worst_n: f64, tolerance_n: f64 },
    #[error(
        "the readings scatter by {noise_n:.4} N, and {tolerance_n:.4} N is allowed; stop whatever shakes, or \
         set load_cell.noise_n if the cell is that noisy"
    )]
    Noisy { noise_n: f64, tolerance_n: f64 },
    #[error(
        "the best transform misses the points by {misses_mm} mm, and {tolerance_mm} mm is allowed; check where \
         the floater stood for each, and camera.up"
    )]
    PointsMissed { misses_mm: String, tolerance_mm: f64 },
    #[error("{0}")]
    OffTable(Blocker),
    #[error(
        "the {leg} leg moved the floater {:.0}% as much as expected; check the air, that the floater is free, \
         and the leg's counts_per_m. If the floater stayed on a rail, level the table better or raise --tilt-deg",
        100.0 * gain
    )]
    LegGain { leg: Device, gain: f64 },
    #[error(
        "the {leg} leg moved the floater {skew_deg:.0}° off its line; run `tiptilt calibrate camera` first, and \
         check that the legs' units are not swapped"
    )]
    LegSkew { leg: Device, skew_deg: f64 },
    #[error(
        "the tether pulled with {pull_n:.3} N, which would pass for a slope; tare the load cell, or hold the \
         floater nearer the anchor with --at"
    )]
    TetherTaut { pull_n: f64 },
    #[error(
        "the pulses do not tell the lag; check the air, and that the floater is free. If it stayed on a rail, level the \
         table better or raise --tilt-deg"
    )]
    LagUncertain,
    #[error(
        "the tour does not tell the top's shape; check that the camera sees the floater all over the table"
    )]
    TopUncertain,
    #[error("the model does not explain the run: {0}")]
    PoorFit(Agreement),
    #[error("the camera gave too few poses; raise --seconds")]
    TooFewPoses,
    #[error(
        "level is known only to {uncertainty_deg:.3}°, and {needed_deg}° is needed; look for draughts and a \
         dragging bearing, or raise --seconds"
    )]
    LevelUncertain { uncertainty_deg: f64, needed_deg: f64 },
    #[error("the tether was not taut along enough of an arc; check the load cell with `tiptilt probe`")]
    ArcTooShort,
    #[error(
        "the taut floater kept to a circle only within {:.1} mm rms, and {:.1} mm is allowed; check that the \
         tether catches on nothing, and is tied at the floater's centre",
        residual_m * 1e3,
        tolerance_m * 1e3
    )]
    NotACircle { residual_m: f64, tolerance_m: f64 },
}
