//! Model selection: drops the defects that the data do not support, weakest first.
//!
//! Each drop adjusts the other parameters as the linearised fit predicts, so none needs a new fit.

use nalgebra::DVector;

use super::coordinates::Coordinates;
use super::interval;
use super::shooting::ShootingResult;
use crate::plants::twin::reduced::{Parameter, Physics};

/// A defect is kept if its size is this many half-widths of its 95% interval. That happens by chance once in
/// 1,000 times.
pub const SIGNIFICANT: f64 = 1.7;

/// A defect that is no longer fitted.
#[derive(Debug, Clone, Copy)]
pub struct Dropped {
    pub parameter: Parameter,
    /// Whether the data would have revealed the defect if it were present.
    pub was_tested: bool,
}

/// The half-width of each free parameter's interval, in its own unit, including the error from the model's
/// simplifications.
pub fn half_widths(coordinates: &Coordinates, fit: &ShootingResult) -> Vec<f64> {
    let widths = interval::half_widths(&fit.shots, coordinates.free.len());
    let specs = coordinates.free.iter().map(|parameter| parameter.spec());
    specs.zip(widths).map(|(spec, width)| (width * spec.prior_width).hypot(spec.model_error)).collect()
}

/// Removes defects from `coordinates` and `fit` until all that remain are significant.
pub fn drop_unsupported(
    described: &Physics,
    coordinates: &mut Coordinates,
    fit: &mut ShootingResult,
) -> Vec<Dropped> {
    let mut dropped = Vec::new();
    loop {
        let (physics, half_widths) = (coordinates.physics_at(&fit.offsets), half_widths(coordinates, fit));
        let candidates = coordinates.free.iter().enumerate().filter_map(|(index, &parameter)| {
            let was_tested = half_widths[index] <= parameter.spec().max_half_width;
            // An undetermined gain stays free, so that the mass cannot seem better known than the gain is.
            let may_go = was_tested || !Parameter::GAINS.contains(&parameter);
            let from_none =
                parameter.of(&physics) - parameter.without_defect(described).filter(|_| may_go)?;
            let is_impossible = !parameter.is_signed() && parameter.of(&physics) < 0.0;
            let strength = if is_impossible { 0.0 } else { from_none.abs() / half_widths[index] };
            Some((strength, index, Dropped { parameter, was_tested }))
        });
        let weakest = candidates.min_by(|one, other| one.0.total_cmp(&other.0));
        let Some((_, index, defect)) = weakest.filter(|(strength, ..)| *strength < SIGNIFICANT) else {
            return dropped;
        };
        // Keep the bench file's value, unless the data contradict it.
        let (parameter, stated) = (defect.parameter, defect.parameter.of(described));
        let is_refuted = defect.was_tested && (parameter.of(&physics) - stated).abs() > half_widths[index];
        let value = parameter.without_defect(described).filter(|_| is_refuted).unwrap_or(stated);
        hold(coordinates, fit, index, value);
        dropped.push(defect);
    }
}

/// Fixes one free parameter at a value, and adjusts the others to compensate.
fn hold(coordinates: &mut Coordinates, fit: &mut ShootingResult, index: usize, value: f64) {
    let (parameter, count) = (coordinates.free[index], coordinates.free.len());
    let alone = DVector::from_fn(count, |row, _| f64::from(u8::from(row == index)));
    let together = interval::information(&fit.shots, count)
        .cholesky()
        .map_or(alone.clone(), |factor| factor.solve(&alone));
    let step = &together * ((coordinates.offset(parameter, value) - fit.offsets[index]) / together[index]);
    for shot in &mut fit.shots {
        shot.residuals += &shot.jacobian * &step;
        shot.jacobian = shot.jacobian.clone().remove_column(index);
    }
    fit.offsets.iter_mut().zip(&step).for_each(|(offset, by)| *offset += by);
    fit.offsets.remove(index);
    coordinates.free.remove(index);
    parameter.set(&mut coordinates.origin, value);
}
