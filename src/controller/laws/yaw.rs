//! The torque that holds a yaw, or stops a spin.

use crate::controller::estimation::{Attitude, ThrusterModel};
use crate::signals::wrapped_rad;

/// The fraction of the torque limit with which a slew plans to brake. The rest is for feedback.
const BRAKING_SHARE: f64 = 0.5;
/// The fraction of the yaw-rate limit that a slew may use.
const RATE_SHARE: f64 = 0.5;

/// The torque that slews to the target by the shorter way, no faster than it can stop. Near the target it is
/// a critically damped PD law.
pub fn yaw_torque_n_m(target_rad: f64, attitude: &Attitude, model: &ThrusterModel) -> f64 {
    let error_rad = wrapped_rad(target_rad - attitude.ahead_of_lag(model.lag_s).0);
    let stoppable_rad_s = (2.0 * BRAKING_SHARE * model.max_accel_rad_s2() * error_rad.abs()).sqrt();
    let speed_rad_s = (model.yaw_loop_rad_s / 2.0 * error_rad.abs())
        .min(stoppable_rad_s)
        .min(RATE_SHARE * model.max_yaw_rate_rad_s);
    rate_torque_n_m(speed_rad_s.copysign(error_rad), attitude, model)
}

/// The torque that brings the yaw rate to `wanted_rad_s`, and cancels the disturbance.
pub fn rate_torque_n_m(wanted_rad_s: f64, attitude: &Attitude, model: &ThrusterModel) -> f64 {
    let error_rad_s = wanted_rad_s - attitude.ahead_of_lag(model.lag_s).1;
    model.inertia_kg_m2 * (2.0 * model.yaw_loop_rad_s * error_rad_s - attitude.disturbance_rad_s2)
}
