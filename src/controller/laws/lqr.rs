//! State feedback on position, velocity and the table's lag.

use nalgebra::SVector;

use super::context::LawContext;
use super::reference::Kinematics;
use crate::signals::Vec2;

/// The acceleration that steers the floater onto the reference.
pub fn lqr(context: &LawContext, reference: &Kinematics) -> Vec2 {
    lqr_on(context, reference, |error| error)
}

/// The LQR on the part of every error that `select` keeps.
pub fn lqr_on(context: &LawContext, reference: &Kinematics, select: impl Fn(Vec2) -> Vec2) -> Vec2 {
    let (estimate, reference) = (context.estimate, context.within(context.gains.lqr_max_error_m, reference));
    let errors = [estimate.position_m - reference[0], estimate.velocity_m_s - reference[1]];
    regulate(context, errors, context.feed_forward(&reference), select)
}

/// The LQR's command for these errors of position and velocity. `needed` is the feed-forward: the
/// acceleration, jerk and snap that the table must give at zero error, besides the orbital forces.
pub fn regulate(
    context: &LawContext,
    [error_m, error_m_s]: [Vec2; 2],
    needed: [Vec2; 3],
    select: impl Fn(Vec2) -> Vec2,
) -> Vec2 {
    let LawContext { estimate, gains, orbital, .. } = context;
    let errors = [
        error_m.cap_magnitude(gains.lqr_max_error_m),
        error_m_s,
        estimate.table_m_s2 - orbital[0] - needed[0],
        estimate.table_m_s3 - orbital[1] - needed[1],
    ]
    .map(&select);
    let state = SVector::<f64, 8>::from_fn(|index, _| errors[index / 2][index % 2]);
    let feedback_m_s2 = Vec2::from(gains.lqr.map(|row| SVector::from(row).dot(&state)));
    select(context.model.lead(needed) - feedback_m_s2)
}
