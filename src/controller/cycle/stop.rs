//! The safe stop: halt the spool, brake, level, and wait for the legs to confirm it.
//!
//! Holding the last tilt would keep accelerating the floater, and levelling alone would let it
//! coast into a rail.

use super::phase::Moment;
use crate::controller::safety::{Brake, Response, TiltLimiter};
use crate::signals::{Command, Event, Events, Motion, Tilt, Vec2};

const MAX_BRAKING_S: f64 = 4.0;
/// Half of the 2 mm/s that a stop promises, to allow for the estimate's error.
const AT_REST_M_S: f64 = 0.001;
const AT_REST_FOR_S: f64 = 0.15;
/// How long the legs have to report level, once they have been sent there.
const CONFIRM_WITHIN_S: f64 = 1.5;
const EXACTLY_LEVEL_DEG: f64 = 0.001;
/// A coarse leg may never report exactly level, so after this time nearly will do.
const ARRIVE_WITHIN_S: f64 = 0.5;
const NEARLY_LEVEL_DEG: f64 = 0.03;

#[derive(Debug)]
pub struct SafeStop {
    limiter: TiltLimiter,
    halt_spool: bool,
    stage: Stage,
}

#[derive(Debug, Clone, Copy)]
enum Stage {
    Braking { since_s: f64, last_moving_s: f64 },
    Levelling,
    Confirming { since_s: f64 },
}

impl SafeStop {
    pub fn begin(limiter: TiltLimiter, halt_spool: bool, clock_s: f64) -> Self {
        Self { limiter, halt_spool, stage: Stage::Braking { since_s: clock_s, last_moving_s: clock_s } }
    }

    pub fn tilt(&self) -> Tilt {
        self.limiter.tilt()
    }

    pub fn act(&mut self, moment: &Moment, response: Option<Response>, events: &mut Events) -> Command {
        if !self.brake(moment, response, events) {
            let finite = self.limiter.approach(Vec2::zeros());
            if !matches!(self.stage, Stage::Confirming { .. }) {
                let level = finite && self.tilt() == Tilt::LEVEL;
                self.stage =
                    if level { Stage::Confirming { since_s: moment.clock_s } } else { Stage::Levelling };
            }
        }
        Command {
            legs: Motion::MoveTo(self.tilt()),
            spool: if self.halt_spool { Motion::Halt } else { Motion::Idle },
        }
    }

    /// Returns whether it is still braking.
    fn brake(&mut self, moment: &Moment, response: Option<Response>, events: &mut Events) -> bool {
        let (Stage::Braking { since_s, last_moving_s }, Some(estimate)) = (&mut self.stage, moment.estimate)
        else {
            return false;
        };
        let brake = Brake { model: moment.model, gains: moment.gains };
        if estimate.tether.taut || brake.leftover_speed_m_s(estimate) > AT_REST_M_S {
            *last_moving_s = moment.clock_s;
        }
        let in_time = moment.clock_s - *since_s < MAX_BRAKING_S;
        let speed_m_s = estimate.velocity_m_s.norm();
        if !in_time && speed_m_s > 2.0 * AT_REST_M_S {
            let _ = events.try_push(Event::BrakeTimedOut { speed_m_s });
        }
        response <= Some(Response::Brake)
            && in_time
            && moment.clock_s - *last_moving_s < AT_REST_FOR_S
            && self.limiter.approach(brake.command_m_s2(estimate))
    }

    /// Once the stop is over: whether both legs confirmed level.
    pub fn outcome(&self, moment: &Moment) -> Option<bool> {
        let Stage::Confirming { since_s } = self.stage else { return None };
        let tolerance_deg =
            if moment.clock_s - since_s < ARRIVE_WITHIN_S { EXACTLY_LEVEL_DEG } else { NEARLY_LEVEL_DEG };
        let legs = moment.drives.legs_level(since_s, tolerance_deg, moment.findings);
        let waiting = legs.contains(&Some(false)) && moment.clock_s - since_s < CONFIRM_WITHIN_S;
        (!waiting).then_some(legs == [Some(true); 2])
    }
}
