//! A PID on the estimated position, with its derivative on the estimated velocity.

use super::context::LawContext;
use super::integrator::Integrator;
use super::reference::Kinematics;
use crate::signals::Vec2;

/// The state of the position PID: an integrator for each axis.
#[derive(Debug, Default)]
pub struct PositionPid {
    integrators: [Integrator; 2],
}

impl PositionPid {
    pub fn command_m_s2(&mut self, context: &LawContext, reference: &Kinematics) -> Vec2 {
        let LawContext { estimate, gains, model, .. } = context;
        let pid = gains.position_pid;
        let reference = &context.within(gains.pid_max_error_m, reference);
        let error_m = reference[0] - estimate.position_m;
        if pid.ki == 0.0 {
            // Without an integral gain, nothing would ever clear what an earlier gain left in the
            // integrators.
            self.integrators = Default::default();
        }
        let integral_m_s2 = Vec2::from_fn(|axis, _| {
            let change_m_s2 = pid.ki * error_m[axis] * context.elapsed_s;
            self.integrators[axis].advance(change_m_s2, context.shortfall_m_s2[axis], model.max_accel_m_s2)
        });
        model.lead(context.feed_forward(reference))
            + error_m * pid.kp
            + integral_m_s2
            + (reference[1] - estimate.velocity_m_s) * pid.kd
    }
}
