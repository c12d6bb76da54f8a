//! Position control, by LQR or PID.
//!
//! Each law returns the controller's own acceleration. Orbital forces, when they are on, are
//! added beneath it, so the plant that it controls is the orbit's.

use nalgebra::SVector;

use super::controller::Context;
use super::integrator::Integrator;
use super::orbit::orbital_forces;
use super::reference::{Kinematics, at_rest};
use crate::signals::Vec2;

/// The acceleration, jerk and snap that keep a floater on the reference.
fn feed_forward(context: &Context, reference: &Kinematics) -> [Vec2; 3] {
    let orbital = orbital_forces(&context.orbit, reference);
    let acceleration_m_s2 = reference[2] - orbital[0] - context.estimate.drift_m_s2();
    [acceleration_m_s2, reference[3] - orbital[1], reference[4] - orbital[2]]
}

/// While the spool turns, a target that the tether does not reach yet is followed out at its pace.
pub fn within_tether(context: &Context, reference: Kinematics) -> Kinematics {
    const CLEARANCE_M: f64 = 0.01;
    let Context { model, spool, .. } = context;
    let (distance_m, direction) = model.chord(reference[0]);
    if !model.tethered || spool.goal.is_none() || distance_m < spool.length_m - CLEARANCE_M {
        return reference;
    }
    let mut held_back = at_rest(model.anchor_m + direction * (spool.length_m - CLEARANCE_M));
    held_back[1] = direction * spool.speed_m_s;
    held_back
}

pub fn lqr(context: &Context, reference: &Kinematics) -> Vec2 {
    lqr_on(context, reference, |error| error)
}

/// LQR on the part of every error that `select` keeps.
pub fn lqr_on(context: &Context, reference: &Kinematics, select: impl Fn(Vec2) -> Vec2) -> Vec2 {
    let Context { estimate, gains, orbital, .. } = context;
    let needed = feed_forward(context, reference);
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

#[derive(Debug, Default)]
pub struct PositionPid {
    integrators: [Integrator; 2],
}

impl PositionPid {
    pub fn command_m_s2(&mut self, context: &Context, reference: &Kinematics) -> Vec2 {
        let Context { estimate, gains, model, .. } = context;
        let pid = gains.position_pid;
        let error_m = (reference[0] - estimate.position_m).cap_magnitude(gains.pid_max_error_m);
        if pid.ki == 0.0 {
            // Nothing would ever work off what an earlier gain has left behind.
            self.integrators = Default::default();
        }
        let integral_m_s2 = Vec2::from_fn(|axis, _| {
            let change_m_s2 = pid.ki * error_m[axis] * context.elapsed_s;
            self.integrators[axis].advance(change_m_s2, context.shortfall_m_s2[axis], model.max_accel_m_s2)
        });
        model.lead(feed_forward(context, reference))
            + error_m * pid.kp
            + integral_m_s2
            + (reference[1] - estimate.velocity_m_s) * pid.kd
    }
}
