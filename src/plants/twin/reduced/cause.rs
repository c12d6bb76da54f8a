//! Diagnoses the likely cause of a model's error.
//!
//! Each suspect is a small group of parameters. The residuals are regressed on their derivatives with respect
//! to those parameters. The suspect that explains the most is reported, if it explains enough.

use std::fmt;

use nalgebra::{DMatrix, DVector};
use serde::Serialize;
use strum::IntoEnumIterator;

use super::{Linearised, Noise, Parameter, Physics, Window};

/// The fraction of the error that a suspect must explain.
const ENOUGH: f64 = 0.3;
/// The factor by which a suspect must beat one that is listed earlier, since the more common causes come
/// first.
const CLEARLY_MORE: f64 = 1.05;
/// The finite-difference step, in prior widths.
const NUDGE: f64 = 1e-6;

/// Something that may be wrong with a bench's description.
struct Suspect {
    name: &'static str,
    correlates_with: &'static str,
    check: &'static str,
    parameters: &'static [Parameter],
}

#[rustfmt::skip]
const SUSPECTS: [Suspect; 11] = {
    use Parameter::*;
    const fn suspect(name: &'static str, correlates_with: &'static str, check: &'static str, parameters: &'static [Parameter]) -> Suspect {
        Suspect { name, correlates_with, check, parameters }
    }
    [
        suspect("level", "a steady slope", "the level", &[RollOffset, PitchOffset]),
        suspect("gain", "the tilt", "the legs' gain", &[RollGain, PitchGain]),
        suspect("coupling", "the other leg's tilt", "the coupling between the legs", &[PitchIntoRoll, RollIntoPitch]),
        suspect("tether", "the tension", "the floater's mass and the tether", &[Mass, Stiffness, Length, Damping, Density, LoadZero]),
        suspect("lag", "the rate of tilt", "the table's lag and the sensors' delays", &[Lag, CameraDelay, LoadDelay]),
        suspect("backlash", "the direction in which the legs move", "their backlash", &[Backlash]),
        suspect("drag", "the floater's velocity", "air drag and the bearing's friction", &[Drag, Friction]),
        suspect("flatness", "the floater's position", "the top's flatness", &[Dish, Saddle, DiagonalSaddle]),
        suspect("marker_height", "the tilt as the camera sees it", "camera.fixed_to and the marker's height", &[MarkerHeight]),
        suspect("anchor", "the tether's direction", "the anchor's position", &[AnchorX, AnchorY, Length]),
        suspect("flatness", "the floater's position", "the top's shape, with `tiptilt calibrate flatness`", &[RollOffset, PitchOffset, Dish, Saddle, DiagonalSaddle, CubicUuu, CubicUuv, CubicUvv, CubicVvv]),
    ]
};

/// The likely cause of a model's error.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Cause {
    /// A one-word identifier, for programs.
    pub name: &'static str,
    pub correlates_with: &'static str,
    /// What the user should check.
    pub check: &'static str,
}

impl Cause {
    const OUTSIDE_FORCE: Self = Self {
        name: "outside_force",
        correlates_with: "time, and with none of the bench's parameters",
        check: "for a draught, a cable, a snag or vibration",
    };
    const SCATTER: Self = Self {
        name: "scatter",
        correlates_with: "nothing, not even the next sample",
        check: "the sensors, and their noise in the bench file",
    };

    /// Finds the likely cause of the error that `physics` makes in the windows.
    pub fn of(windows: &[Window], physics: &Physics, noise: Noise) -> Self {
        let nudged = |parameter: Parameter| {
            let mut nudged = *physics;
            parameter.shift(&mut nudged, NUDGE);
            nudged
        };
        let nudged: Vec<_> = Parameter::iter().map(nudged).collect();
        let (mut information, mut gradient) =
            (DMatrix::identity(nudged.len(), nudged.len()), DVector::zeros(nudged.len()));
        let (mut total, mut lasting) = (0.0, 0.0);
        for window in windows {
            let Linearised { residuals, jacobian, .. } =
                window.linearised(physics, &nudged, NUDGE, noise, window.find_launch(physics, noise));
            if (residuals.sum() + jacobian.sum()).is_finite() {
                information += jacobian.tr_mul(&jacobian);
                gradient += jacobian.tr_mul(&residuals);
                total += residuals.norm_squared();
                // White noise cancels in the product with the next residual of the same axis.
                lasting += residuals
                    .iter()
                    .zip(residuals.iter().skip(2))
                    .map(|(one, later)| one * later)
                    .sum::<f64>();
            }
        }
        let mut likeliest = (if lasting < 0.1 * total { Self::SCATTER } else { Self::OUTSIDE_FORCE }, 0.0);
        for &Suspect { name, correlates_with, check, parameters } in &SUSPECTS {
            let own: Vec<_> = parameters.iter().map(|parameter| *parameter as usize).collect();
            let gradient = gradient.select_rows(&own);
            let factor = information.select_rows(&own).select_columns(&own).cholesky();
            // By chance, any parameter explains a little of any error: about one window's part of it.
            let by_chance = own.len() as f64 / (4.0 * windows.len() as f64);
            let share = factor.map_or(0.0, |factor| gradient.dot(&factor.solve(&gradient)))
                / lasting.max(0.1 * total)
                - by_chance;
            if share > ENOUGH.max(CLEARLY_MORE * likeliest.1) {
                likeliest = (Self { name, correlates_with, check }, share);
            }
        }
        likeliest.0
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the error correlates with {}, so check {}", self.correlates_with, self.check)
    }
}
