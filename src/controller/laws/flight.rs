//! Free flight, in which the table gives the floater only the orbital forces and its burns.
//!
//! Any stray along-track impulse grows into a drift. So the law integrates the difference between the
//! acceleration that the table has given and the orbital acceleration, and the LQR holds the resulting
//! offsets of position and velocity at zero. The orbital term is computed from the floater's positions, not
//! from its noisy velocity. An external push or the tether's pull enters neither term, so it is never
//! cancelled. The same loop makes up for the table's lag and limits, and delivers a burn.

use super::context::LawContext;
use super::hcw::field;
use super::ideal::IdealMotion;
use super::lqr::regulate;
use crate::signals::Vec2;

/// The time that it takes to measure the floater's initial velocity, when no release state is given.
pub const MEASURING_S: f64 = 1.5;

/// The state of a floater's free flight, after its release into the orbit.
#[derive(Debug)]
pub struct FreeFlight {
    pub ideal: IdealMotion,
    /// The time that remains for fitting the ideal solution's initial state to the floater.
    measuring_s: f64,
    level_m_s2: Vec2,
    /// The floater's position minus the one that an ideal table would have given it. `offset_m_s` is the same
    /// for velocity.
    offset_m: Vec2,
    offset_m_s: Vec2,
    /// The last cycle's position on an ideal table. `last_table_m_s` is the last cycle's `table_m_s`.
    last_m: Vec2,
    last_table_m_s: Vec2,
}

impl FreeFlight {
    /// Starts from the requested position and velocity, or else from the floater's estimated ones.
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

    /// Advances the offsets and the ideal solution by one cycle.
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

    /// The acceleration command, without the orbital forces.
    pub fn command_m_s2(&self, context: &LawContext) -> Vec2 {
        let needed = [-self.drift_m_s2(context), Vec2::zeros(), Vec2::zeros()];
        regulate(context, [self.offset_m, self.offset_m_s], needed, |error| error)
    }

    /// The acceleration to cancel: only the level error and the friction, which do not exist in space.
    fn drift_m_s2(&self, context: &LawContext) -> Vec2 {
        self.level_m_s2 + context.estimate.friction_m_s2
    }
}
