//! Free flight: the table gives the floater the orbital forces and its burns, and nothing else.
//!
//! Any stray impulse along the track grows into a drift. So the law keeps an account of the velocity that the
//! table has given against the velocity that it owes, and the LQR holds the balance at zero. What is owed follows
//! from where the floater has been, not from its noisy velocity. A push or a pull is in neither column, so it is
//! never undone. The lag, the limits and a burn are all made good by the same loop.

use super::context::LawContext;
use super::hcw::field;
use super::ideal::IdealMotion;
use super::lqr::regulate;
use crate::signals::Vec2;

/// Without a release state, it takes this long to measure the velocity that the floater was let go with.
pub const MEASURING_S: f64 = 1.5;

/// A floater that has been left to the orbit.
#[derive(Debug)]
pub struct FreeFlight {
    pub ideal: IdealMotion,
    /// What is left of the time in which the ideal solution is still being fitted to the floater.
    measuring_s: f64,
    level_m_s2: Vec2,
    /// Where the floater is, less where a perfect table would have put it, and the same for its velocity.
    offset_m: Vec2,
    offset_m_s: Vec2,
    /// As of the last cycle: the position on a perfect table, and the sum of what the table has given.
    last_m: Vec2,
    last_table_m_s: Vec2,
}

impl FreeFlight {
    /// Starts from the position and the velocity that were asked for, or else from the floater's own.
    pub fn new(context: &LawContext, asked: Option<[Vec2; 2]>) -> Self {
        let LawContext { estimate, model, .. } = *context;
        let [position_m, velocity_m_s] = asked.unwrap_or([estimate.smoothed_m, estimate.smoothed_m_s]);
        Self {
            ideal: IdealMotion::new(position_m, velocity_m_s, &estimate.tether, model),
            measuring_s: if asked.is_some() { 0.0 } else { MEASURING_S },
            level_m_s2: estimate.level_m_s2,
            offset_m: estimate.smoothed_m - position_m,
            offset_m_s: estimate.smoothed_m_s - velocity_m_s,
            last_m: position_m,
            last_table_m_s: estimate.table_m_s,
        }
    }

    pub fn burn(&mut self, delta_v_m_s: Vec2) {
        self.offset_m_s -= delta_v_m_s;
        self.ideal.velocity_m_s += delta_v_m_s;
    }

    /// Brings the account and the ideal solution up to date.
    pub fn advance(&mut self, context: &LawContext) {
        let LawContext { orbit, estimate, model, elapsed_s, .. } = *context;
        let given_m_s = estimate.table_m_s - self.last_table_m_s + self.drift_m_s2(context) * elapsed_s;
        let position_m = estimate.position_m - self.offset_m - self.offset_m_s * elapsed_s;
        let mean_m = (position_m + self.last_m) / 2.0 - Vec2::from(orbit.origin_m);
        let surplus_m_s = given_m_s - field(&orbit, mean_m * elapsed_s, position_m - self.last_m);
        self.offset_m += (self.offset_m_s + surplus_m_s / 2.0) * elapsed_s;
        self.offset_m_s += surplus_m_s;
        (self.last_m, self.last_table_m_s) = (position_m, estimate.table_m_s);

        if self.measuring_s > 0.0 {
            self.measuring_s -= elapsed_s;
            let (position_m, velocity_m_s) =
                (estimate.smoothed_m - self.offset_m, estimate.smoothed_m_s - self.offset_m_s);
            self.ideal = IdealMotion::new(position_m, velocity_m_s, &estimate.tether, model);
        } else {
            self.ideal.velocity_m_s += estimate.thrust_m_s2 * elapsed_s;
            self.ideal.advance(&orbit, model, context.spool, elapsed_s);
        }
    }

    /// What the table must give besides the orbital forces.
    pub fn command_m_s2(&self, context: &LawContext) -> Vec2 {
        let needed = [-self.drift_m_s2(context), Vec2::zeros(), Vec2::zeros()];
        regulate(context, [self.offset_m, self.offset_m_s], needed, |error| error)
    }

    /// Space has no level error and no friction, so those are cancelled. Nothing else is.
    fn drift_m_s2(&self, context: &LawContext) -> Vec2 {
        self.level_m_s2 + context.estimate.friction_m_s2
    }
}
