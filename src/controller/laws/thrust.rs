//! The thrusters' commands during a run: yaw hold, burns, or the external law's force and torque.

use nalgebra::Rotation2;

use super::reference::trajectory_at;
use super::yaw::yaw_torque_n_m;
use crate::controller::estimation::{Attitude, ThrusterModel};
use crate::signals::{Reply, Shaper, Thrust, Trajectory, Vec2};

/// The thrusters' goals. They act alongside the law that controls the table.
#[derive(Debug, Default)]
pub struct ThrustControl {
    pub target_yaw_rad: Option<f64>,
    burn: Option<Burn>,
}

/// A change of velocity at full thrust, in the bench frame.
#[derive(Debug)]
struct Burn {
    delta_v_m_s: Vec2,
    /// The planned change of velocity, as a function of time.
    plan_m_s: Trajectory,
    given_m_s: Vec2,
    fired_s: f64,
}

impl ThrustControl {
    /// Starts a burn, which takes over what is left of an earlier one.
    pub fn burn(&mut self, delta_v_m_s: Vec2, shaper: &Shaper, model: &ThrusterModel) {
        let left_m_s = self.burn.as_ref().map_or(Vec2::zeros(), |burn| burn.delta_v_m_s - burn.given_m_s);
        let delta_v_m_s = delta_v_m_s + left_m_s;
        let mut plan_m_s = Trajectory { shaper: shaper.clone(), ..Trajectory::step_to(delta_v_m_s.into()) };
        plan_m_s.waypoints[0].after_s = (delta_v_m_s.norm() / model.max_accel_m_s2()).max(model.period_s);
        self.burn = Some(Burn { delta_v_m_s, plan_m_s, given_m_s: Vec2::zeros(), fired_s: 0.0 });
    }

    pub fn cancel_burn(&mut self) {
        self.burn = None;
    }

    /// The thrust before the limits. A burn waits until the floater is in free flight, which `is_flying`
    /// says.
    #[inline(never)]
    pub fn update(
        &mut self,
        attitude: &Attitude,
        model: &ThrusterModel,
        reply: Option<Reply>,
        is_flying: bool,
    ) -> Thrust {
        let burn_n = self.burn.as_mut().filter(|_| is_flying).map(|burn| {
            let acting_rad = attitude.yaw_rad + attitude.rate_rad_s * (model.lag_s + model.period_s / 2.0);
            (Rotation2::new(-acting_rad) * burn.next_m_s2(model.period_s) * model.mass_kg).into()
        });
        let holding_n_m = self.target_yaw_rad.map(|target_rad| yaw_torque_n_m(target_rad, attitude, model));
        let Reply { force_n, torque_n_m, .. } = reply.unwrap_or_default();
        Thrust {
            force_n: force_n.or(burn_n).unwrap_or_default(),
            torque_n_m: torque_n_m.or(holding_n_m).unwrap_or_default(),
        }
    }
}

impl Burn {
    /// The mean acceleration of the plan's next period.
    fn next_m_s2(&mut self, period_s: f64) -> Vec2 {
        self.fired_s += period_s;
        let due_m_s = trajectory_at(&self.plan_m_s, Vec2::zeros(), self.fired_s)[0];
        (due_m_s - std::mem::replace(&mut self.given_m_s, due_m_s)) / period_s
    }
}
