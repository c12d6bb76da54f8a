//! The thrusters' limits, their effect on a predicted stop, and the check that the floater responds to
//! torque.

use super::Findings;
use crate::controller::estimation::{Attitude, Estimate, ThrusterModel};
use crate::signals::{Fault, Thrust, Vec2};

/// The time constant, in periods, with which the yaw rate may approach its limit.
const GOVERNOR_PERIODS: f64 = 4.0;
/// The time constant with which torque that had no effect is forgotten.
const MEMORY_S: f64 = 2.0;
/// The time constant of the low-pass filter on the unexplained angular acceleration.
const SMOOTHING_S: f64 = 0.2;
/// Torque without effect is a fault once it adds up to full torque for this long, or to the yaw-rate limit.
const FULL_TORQUE_S: f64 = 1.4;
/// The least threshold for that fault, since a smaller rate may be the camera's noise.
const NOTICEABLE_RAD_S: f64 = 0.1;
/// The number of periods for which an external law may fire the thrusters before the look-ahead sees it.
const UNSEEN_PERIODS: f64 = 1.5;

/// The thrust that may be sent, or `None` if `wanted` is not finite. The force keeps its direction, and no
/// torque spins the floater past its limit.
#[inline(never)]
pub fn limited_thrust(wanted: Thrust, model: &ThrusterModel, attitude: &Attitude) -> Option<Thrust> {
    let (_, rate_rad_s) = attitude.ahead_of_lag(model.lag_s);
    if !wanted.as_array().iter().chain([&rate_rad_s]).all(|value| value.is_finite()) {
        return None;
    }
    // Scaled first, because the length of a huge vector overflows.
    let force_n = Vec2::from(wanted.force_n);
    let force_n =
        (force_n / (force_n.amax() / (model.max_force_n + 1.0)).max(1.0)).cap_magnitude(model.max_force_n);
    let room_n_m = |side: f64| {
        let room_rad_s = (model.max_yaw_rate_rad_s - side * rate_rad_s).max(0.0);
        (model.inertia_kg_m2 * room_rad_s / (GOVERNOR_PERIODS * model.period_s)).min(model.max_torque_n_m)
    };
    let torque_n_m = wanted.torque_n_m.max(-room_n_m(-1.0)).min(room_n_m(1.0));
    // Adding zero turns −0 into 0.
    Some(Thrust::from_array([force_n.x, force_n.y, torque_n_m].map(|value| value + 0.0)))
}

/// The state from which a stop begins. The estimate assumes that the thrust continues through the command
/// delay, but a stop cuts it at once, and it then decays with the thrusters' lag.
pub fn with_thrust_ended(estimate: &Estimate, model: &ThrusterModel, command_delay_s: f64) -> Estimate {
    let velocity_m_s = estimate.velocity_m_s + estimate.thrust_m_s2 * (model.lag_s - command_delay_s);
    Estimate { velocity_m_s, ..*estimate }
}

/// The four worst-case states that an external law's thrust could reach before the next chance to stop.
pub fn after_worst_thrust(estimate: &Estimate, model: &ThrusterModel) -> [Estimate; 4] {
    // Thrust that is still decaying turns with the floater, so it may end up in any direction.
    let kick_m_s =
        model.max_accel_m_s2() * UNSEEN_PERIODS * model.period_s + estimate.thrust_m_s2.norm() * model.lag_s;
    [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(|corner| Estimate {
        velocity_m_s: estimate.velocity_m_s + Vec2::from(corner) * kick_m_s,
        ..*estimate
    })
}

/// The monitor of the floater's response to torque. Without it, a dead or reversed thruster, or a camera that
/// sends no yaw, would make the yaw loop spin the floater up without limit.
#[derive(Debug, Default)]
pub struct TorqueWatch {
    /// The yaw rate that recent torque should have produced, and did not.
    missing_rad_s: f64,
    last_rate_rad_s: Option<f64>,
    /// The measured angular acceleration minus the thrusters'.
    unexplained_rad_s2: f64,
}

impl TorqueWatch {
    pub fn observe(
        &mut self,
        attitude: &Attitude,
        model: &ThrusterModel,
        elapsed_s: f64,
        findings: &mut Findings,
    ) {
        let given_rad_s2 = attitude.thrust_rad_s2;
        if let Some(last_rad_s) = self.last_rate_rad_s.replace(attitude.rate_rad_s) {
            let expected_rad_s = last_rad_s + (given_rad_s2 + self.unexplained_rad_s2) * elapsed_s;
            self.unexplained_rad_s2 += (attitude.rate_rad_s - expected_rad_s) / (elapsed_s + SMOOTHING_S);
        }
        let missing_rad_s2 = (-self.unexplained_rad_s2).max(given_rad_s2.min(0.0)).min(given_rad_s2.max(0.0));
        self.missing_rad_s = self.missing_rad_s * (-elapsed_s / MEMORY_S).exp() + missing_rad_s2 * elapsed_s;
        let limit_rad_s =
            (FULL_TORQUE_S * model.max_accel_rad_s2()).min(model.max_yaw_rate_rad_s).max(NOTICEABLE_RAD_S);
        let [missing_deg_s, limit_deg_s] = [self.missing_rad_s.abs(), limit_rad_s].map(f64::to_degrees);
        findings.add_if_above(Fault::NotFollowingTorque, None, missing_deg_s, limit_deg_s);
    }
}

#[cfg(test)]
mod tests {
    use proptest::num::f64::ANY;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(500))]

        #[test]
        fn any_demand_gives_a_finite_thrust_within_the_limits(
            wanted in [ANY, ANY, ANY],
            rate_rad_s in -4.0..4.0_f64,
            max_force_n in prop_oneof![Just(0.0), 0.0..5.0],
        ) {
            let model = ThrusterModel {
                max_force_n,
                max_torque_n_m: 0.002,
                lag_s: 0.0,
                period_s: 0.01,
                mass_kg: 1.0,
                inertia_kg_m2: 5e-4,
                max_yaw_rate_rad_s: 3.0,
                yaw_loop_rad_s: 3.0,
            };
            let sent = limited_thrust(Thrust::from_array(wanted), &model, &Attitude { rate_rad_s, ..Attitude::default() });
            prop_assert_eq!(sent.is_some(), wanted.iter().all(|value| value.is_finite()));
            let Thrust { force_n, torque_n_m } = sent.unwrap_or_default();
            prop_assert!(Vec2::from(force_n).norm() <= max_force_n * (1.0 + 1e-12) && torque_n_m.abs() <= 0.002);
            prop_assert!(rate_rad_s.abs() < 3.0 || torque_n_m * rate_rad_s <= 0.0);
        }
    }
}
