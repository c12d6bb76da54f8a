//! The part of the orbital forces on an additional body that tilting the table cannot produce.
//!
//! The table gives every body the floater's Hill-Clohessy-Wiltshire acceleration. Those equations are linear,
//! so the missing part depends only on the body's position and velocity relative to the floater.

use super::element::{Element, FLOATER, Inputs};
use crate::plants::twin::body::Body;
use crate::plants::twin::step_limit::StepLimit;
use crate::signals::{PayloadTruth, Vec2};

#[derive(Debug)]
pub struct GravityGradient {
    pub body: usize,
}

impl Element for GravityGradient {
    fn load(&mut self, bodies: &mut [Body], inputs: &Inputs) {
        let Ok([floater, body]) = bodies.get_disjoint_mut([FLOATER, self.body]) else { return };
        let n_rad_s = inputs.mean_motion_rad_s;
        let (above_m, relative_m_s) =
            (body.pose.x_m - floater.pose.x_m, body.velocity_m_s - floater.velocity_m_s);
        let acceleration_m_s2 =
            Vec2::new(3.0 * n_rad_s * above_m + 2.0 * relative_m_s.y, -2.0 * relative_m_s.x) * n_rad_s;
        body.push(acceleration_m_s2 * body.rigid.mass_kg);
    }

    /// There is no limit, because any orbit that the table can follow is far slower than a bounce on a rail.
    fn step_limit(&self, _bodies: &[Body]) -> Option<StepLimit> {
        None
    }

    fn report(&self, _bodies: &[Body], _truth: &mut PayloadTruth) {}
}
