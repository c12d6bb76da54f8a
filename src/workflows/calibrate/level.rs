//! Calibrates true level from the drift that position control has to cancel.

use nalgebra::{Matrix3, Matrix3x2, Vector3};

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::statistics::{median, rms};
use super::trace::{Sample, Tracer, between};
use super::trial::{Procedure, slack_point_m};
use crate::controller::estimation::contact_n;
use crate::report::number::rounded;
use crate::settings::{Bench, Prepare, Scenario};
use crate::signals::{Tilt, Vec2};

/// The number of blocks that the hold is divided into. Their scatter gives the uncertainty.
const BLOCKS: u32 = 4;
const MAX_UNCERTAINTY_DEG: f64 = 0.02;
const SETTLED_WITHIN_M: f64 = 0.005;

/// The procedure that holds the floater still, to find level.
pub struct LevelHold {
    bench: Bench,
    at_m: Vec2,
    hold_s: f64,
}

impl LevelHold {
    pub fn new(bench: &Bench, at_m: Option<Vec2>, hold_s: f64) -> Self {
        Self { bench: bench.clone(), at_m: at_m.unwrap_or_else(|| slack_point_m(bench)), hold_s }
    }
}

impl Procedure for LevelHold {
    fn announcement(&self) -> String {
        let Self { at_m, hold_s, .. } = self;
        format!(
            "The table will steer the floater to ({:.3}, {:.3}) m, and hold it for {hold_s} s.",
            at_m.x, at_m.y
        )
    }

    fn scenario(&self) -> Scenario {
        Scenario {
            name: Some("calibrate-level".to_owned()),
            duration_s: Some(self.hold_s),
            prepare: Some(Prepare { tolerance_m: SETTLED_WITHIN_M, ..Prepare::at(self.at_m.into()) }),
            ..Scenario::default()
        }
    }

    fn conclude(&self, Tracer { samples, .. }: &Tracer) -> Result<Calibration, CalibrationError> {
        let held = between(samples, 0.0, self.hold_s);
        let pull_n = median(held.iter().filter_map(|sample| sample.tension_n)).unwrap_or(0.0);
        if self.bench.tether.attached && pull_n > contact_n(&self.bench) {
            return Err(Implausible::TetherTaut { pull_n }.into());
        }
        let block_s = self.hold_s / f64::from(BLOCKS);
        let blocks = (0..BLOCKS)
            .map(|block| between(held, f64::from(block) * block_s, f64::from(block + 1) * block_s));
        let (Some(error_deg), Some(blocks_deg)) =
            (slope_deg(held), blocks.map(slope_deg).collect::<Option<Vec<_>>>())
        else {
            return Err(Implausible::TooFewPoses.into());
        };
        let scatter_deg = rms(blocks_deg.iter().map(|block_deg| (block_deg - error_deg).norm()));
        // Friction holds the floater on any slope below the friction angle.
        let friction_deg = self.bench.floater.friction.atan().to_degrees();
        let uncertainty_deg = (scatter_deg / f64::from(BLOCKS - 1).sqrt()).hypot(friction_deg);
        if uncertainty_deg > MAX_UNCERTAINTY_DEG {
            return Err(
                Implausible::LevelUncertain { uncertainty_deg, needed_deg: MAX_UNCERTAINTY_DEG }.into()
            );
        }

        let mut calibration = Calibration::default();
        // The offset is in the legs' own angles, before their gain.
        let of_legs_deg = self.bench.table.inverse_gain() * error_deg;
        let old_deg = self.bench.table.level_offset_deg;
        let new_deg = [0, 1].map(|axis| rounded(old_deg[axis] + of_legs_deg[axis], 4));
        calibration.change("table.level_offset_deg", old_deg, new_deg);
        calibration.figure("error_deg", [error_deg.x, error_deg.y]);
        calibration.figure("uncertainty_deg", uncertainty_deg);
        calibration.notes.push(format!(
            "The table was off level by {:.4}° in roll and {:.4}° in pitch, ±{uncertainty_deg:.4}°.",
            error_deg.x, error_deg.y
        ));
        Ok(calibration)
    }
}

/// The level error in roll and pitch, from a least-squares parabola through the motion that the commands do
/// not explain.
fn slope_deg(samples: &[Sample]) -> Option<Vec2> {
    let first = samples.first().filter(|_| samples.len() >= 6)?;
    let (mut normal, mut moments) = (Matrix3::zeros(), Matrix3x2::zeros());
    for sample in samples {
        let t_s = sample.t_s - first.t_s;
        let basis = Vector3::new(1.0, t_s, t_s * t_s / 2.0);
        normal += basis * basis.transpose();
        moments += basis * (sample.position_m - (sample.pushed_m - first.pushed_m)).transpose();
    }
    let drift_m_s2 = normal.cholesky()?.solve(&moments).row(2).transpose();
    Some(Tilt::for_acceleration(drift_m_s2))
        .filter(|tilt| tilt.is_finite())
        .map(|tilt| tilt.as_vector_rad().map(f64::to_degrees))
}
