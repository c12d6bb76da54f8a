//! Thrusters: a force and a torque in the floater's own frame, with limits and a first-order lag.

use super::element::{Element, FLOATER, Inputs, direction, left_of};
use crate::plants::twin::body::Body;
use crate::plants::twin::step_limit::StepLimit;
use crate::settings::Thrusters;
use crate::signals::{PayloadTruth, Vec2};

#[derive(Debug)]
pub struct ThrusterSet {
    max_force_n: f64,
    max_torque_n_m: f64,
    /// The fraction of the remaining error that the thrust closes in one step.
    response: f64,
    force_n: Vec2,
    torque_n_m: f64,
}

impl ThrusterSet {
    pub fn new(thrusters: &Thrusters, step_s: f64) -> Self {
        Self {
            max_force_n: thrusters.max_force_n,
            max_torque_n_m: thrusters.max_torque_n_m,
            response: 1.0 - (-step_s / thrusters.lag_s).exp(),
            force_n: Vec2::zeros(),
            torque_n_m: 0.0,
        }
    }
}

impl Element for ThrusterSet {
    fn load(&mut self, bodies: &mut [Body], inputs: &Inputs) {
        let force_n = inputs.force_n.cap_magnitude(self.max_force_n);
        let torque_n_m = inputs.torque_n_m.clamp(-self.max_torque_n_m, self.max_torque_n_m);
        self.force_n += (force_n - self.force_n) * self.response;
        self.torque_n_m += (torque_n_m - self.torque_n_m) * self.response;

        let floater = &mut bodies[FLOATER];
        let ahead = direction(floater.pose.yaw_rad);
        floater.push(ahead * self.force_n.x + left_of(ahead) * self.force_n.y);
        floater.load.torque_n_m += self.torque_n_m;
    }

    /// There is no limit, because the lag is discretised exactly.
    fn step_limit(&self, _bodies: &[Body]) -> Option<StepLimit> {
        None
    }

    fn report(&self, _bodies: &[Body], truth: &mut PayloadTruth) {
        (truth.force_n, truth.torque_n_m) = (self.force_n, self.torque_n_m);
    }
}
