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
    let LawContext { estimate, gains, orbital, .. } = context;
    let needed = context.feed_forward(reference);
    let errors = [
        (estimate.position_m - reference[0]).cap_magnitude(gains.lqr_max_error_m),
        estimate.velocity_m_s - reference[1],
        estimate.table_m_s2 - orbital[0] - needed[0],
        estimate.table_m_s3 - orbital[1] - needed[1],
    ]
    .map(&select);
    let state = SVector::<f64, 8>::from_fn(|index, _| errors[index / 2][index % 2]);
    let feedback_m_s2 = Vec2::from(gains.lqr.map(|row| SVector::from(row).dot(&state)));
    select(context.model.lead(needed) - feedback_m_s2)
}
