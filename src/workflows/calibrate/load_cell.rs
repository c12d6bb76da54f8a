//! The load cell's tare, and its span from known masses.

use super::CalibrationError::Implausible;
use super::{CalibrationError, Finding, Steady};
use crate::plants::hardware::plan::weight_n;
use crate::report::number::{rounded, significant};
use crate::settings::LoadCell;

/// Of the heaviest mass: how far a reading may be off the line, or scatter.
const TOLERATED_SHARE: f64 = 0.02;
const TOLERATED_SIGMAS: f64 = 5.0;
/// The tare is written to this.
const LAST_DIGIT_N: f64 = 1e-5;

/// `loaded` holds each mass in grams with its reading. Without any, the scale is kept.
pub fn fit(
    cell: &LoadCell,
    reads_counts: bool,
    zero: Steady,
    loaded: &[(f64, Steady)],
) -> Result<Finding, CalibrationError> {
    let points: Vec<_> =
        loaded.iter().map(|(mass_g, steady)| (weight_n(*mass_g), steady.value.x - zero.value.x)).collect();
    // The line goes through the tare, since a slack tether must read zero.
    let fitted = (!points.is_empty()).then(|| {
        let sum = |term: fn(&(f64, f64)) -> f64| points.iter().map(term).sum::<f64>();
        significant(sum(|(weight_n, _)| weight_n * weight_n) / sum(|(weight_n, rise)| weight_n * rise), 6)
    });
    let Some(scale) = fitted.or(cell.scale).or((!reads_counts).then_some(1.0)) else {
        return Err(Implausible(
            "the cell reads in counts and has no scale; give it a known mass".to_owned(),
        ));
    };

    let heaviest_n = points.iter().map(|(weight_n, _)| *weight_n).fold(0.0, f64::max);
    let tolerance_n = (TOLERATED_SHARE * heaviest_n).max(TOLERATED_SIGMAS * cell.model.noise_n);
    let residuals_n: Vec<_> = points.iter().map(|(weight_n, rise)| rise * scale - weight_n).collect();
    let worst_n = residuals_n.iter().fold(0.0, |worst_n, residual_n| residual_n.abs().max(worst_n));
    if !scale.is_normal() || worst_n > tolerance_n {
        return Err(Implausible(format!(
            "the readings are up to {worst_n:.4} N off a straight line, and {tolerance_n:.4} N is allowed; \
             check each mass, and that it hangs freely"
        )));
    }
    let noise_n = loaded.iter().map(|(_, steady)| steady.spread).fold(zero.spread, f64::max) * scale.abs();
    if noise_n > tolerance_n {
        return Err(Implausible(format!(
            "the readings scatter by {noise_n:.4} N, and {tolerance_n:.4} N is allowed; stop whatever shakes, \
             or set load_cell.noise_n if the cell is that noisy"
        )));
    }

    let mut finding = Finding::default();
    let decimals = (scale.abs() / LAST_DIGIT_N).log10().ceil().clamp(0.0, 15.0) as i32;
    finding.change("load_cell.tare", cell.tare, rounded(zero.value.x, decimals));
    if fitted.is_some() {
        finding.change("load_cell.scale", cell.scale, scale);
    }
    finding.figure("noise_n", noise_n);
    finding.notes.push(format!("One reading scatters by {noise_n:.4} N."));
    match points.len() {
        0 => {}
        1 => finding.notes.push("One mass cannot show whether the cell is linear.".to_owned()),
        _ => {
            finding.figure("linearity_n", worst_n);
            let percent = 100.0 * worst_n / heaviest_n;
            finding
                .notes
                .push(format!("It is linear to {worst_n:.4} N, {percent:.2}% of the heaviest mass."));
        }
    }
    Ok(finding)
}
