//! Calibrates the load cell's tare, and its scale from known masses.

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::steady::SteadyReading;
use crate::plants::hardware::plan::weight_n;
use crate::report::number::{rounded, significant};
use crate::settings::LoadCell;

/// The allowed non-linearity and noise, as a fraction of the heaviest weight.
const TOLERATED_SHARE: f64 = 0.02;
const TOLERATED_SIGMAS: f64 = 5.0;
/// The resolution with which the tare is saved.
const LAST_DIGIT_N: f64 = 1e-5;

/// Fits the tare and the scale. `loaded` holds each mass in grams with its reading. Without any, the scale is kept.
pub fn fit(
    cell: &LoadCell,
    reads_counts: bool,
    zero: SteadyReading,
    loaded: &[(f64, SteadyReading)],
) -> Result<Calibration, CalibrationError> {
    let points: Vec<_> =
        loaded.iter().map(|(mass_g, steady)| (weight_n(*mass_g), steady.value.x - zero.value.x)).collect();
    // The line goes through the tare, since a slack tether must read zero.
    let fitted = (!points.is_empty()).then(|| {
        let sum = |term: fn(&(f64, f64)) -> f64| points.iter().map(term).sum::<f64>();
        significant(sum(|(weight_n, _)| weight_n * weight_n) / sum(|(weight_n, rise)| weight_n * rise), 6)
    });
    let Some(scale) = fitted.or(cell.scale).or((!reads_counts).then_some(1.0)) else {
        return Err(Implausible::NoScale.into());
    };

    let heaviest_n = points.iter().map(|(weight_n, _)| *weight_n).fold(0.0, f64::max);
    let tolerance_n = (TOLERATED_SHARE * heaviest_n).max(TOLERATED_SIGMAS * cell.model.noise_n);
    let residuals_n: Vec<_> = points.iter().map(|(weight_n, rise)| rise * scale - weight_n).collect();
    let worst_n = residuals_n.iter().fold(0.0, |worst_n, residual_n| residual_n.abs().max(worst_n));
    if !scale.is_normal() || worst_n > tolerance_n {
        return Err(Implausible::NotLinear { worst_n, tolerance_n }.into());
    }
    let noise_n = loaded.iter().map(|(_, steady)| steady.spread).fold(zero.spread, f64::max) * scale.abs();
    if noise_n > tolerance_n {
        return Err(Implausible::Noisy { noise_n, tolerance_n }.into());
    }

    let mut calibration = Calibration::default();
    let decimals = (scale.abs() / LAST_DIGIT_N).log10().ceil().clamp(0.0, 15.0) as i32;
    calibration.change("load_cell.tare", cell.tare, rounded(zero.value.x, decimals));
    if fitted.is_some() {
        calibration.change("load_cell.scale", cell.scale, scale);
    }
    calibration.figure("noise_n", noise_n);
    calibration.notes.push(format!("One reading scatters by {noise_n:.4} N."));
    match points.len() {
        0 => {}
        1 => calibration.notes.push("One mass cannot show whether the cell is linear.".to_owned()),
        _ => {
            calibration.figure("linearity_n", worst_n);
            let percent = 100.0 * worst_n / heaviest_n;
            calibration
                .notes
                .push(format!("It is linear to {worst_n:.4} N, {percent:.2}% of the heaviest mass."));
        }
    }
    Ok(calibration)
}
