//! The safe stop: halt the spool, cut the thrust, despin, brake, level, and wait for the legs to confirm it.
//!
//! Holding the last tilt would keep accelerating the floater, and levelling alone would let it
//! coast into a rail.

use super::context::TickContext;
use super::despin::Despin;
use crate::controller::safety::{NEARLY_LEVEL_DEG, Response, TiltLimiter};
use crate::signals::{Command, Event, Events, Motion, Tilt, Vec2};

const MAX_BRAKING_S: f64 = 4.0;
/// The speed that counts as rest: half of the 2 mm/s that a stop promises, to allow for estimation error.
const AT_REST_M_S: f64 = 0.001;
const AT_REST_FOR_S: f64 = 0.15;
/// How long the legs have to report level, once they have been sent there.
const CONFIRM_WITHIN_S: f64 = 1.5;
const EXACTLY_LEVEL_DEG: f64 = 0.001;
/// A leg with a coarse resolution may never report exactly level, so after this time a looser tolerance
/// applies.
const ARRIVE_WITHIN_S: f64 = 0.5;

/// A stop in progress.
#[derive(Debug)]
pub struct SafeStop {
    limiter: TiltLimiter,
    halt_spool: bool,
    was_armed: bool,
    progress: StopProgress,
    /// The despin, which runs alongside the other stages until it is over.
    despin: Option<Despin>,
}

#[derive(Debug, Clone, Copy)]
enum StopProgress {
    Braking { since_s: f64, last_moving_s: f64 },
    Levelling,
    Confirming { since_s: f64 },
}

impl SafeStop {
    /// The stop of an armed bench, which begins with braking.
    pub fn braking(limiter: TiltLimiter, halt_spool: bool, clock_s: f64) -> Self {
        let progress = StopProgress::Braking { since_s: clock_s, last_moving_s: clock_s };
        Self { limiter, halt_spool, was_armed: true, progress, despin: Some(Despin::new(clock_s)) }
    }

    /// The levelling of a bench that was not armed. It needs only the legs. It always halts the
    /// spool, which an earlier process may have left turning.
    pub fn levelling(limiter: TiltLimiter) -> Self {
        Self { limiter, halt_spool: true, was_armed: false, progress: StopProgress::Levelling, despin: None }
    }

    pub fn was_armed(&self) -> bool {
        self.was_armed
    }

    pub fn tilt(&self) -> Tilt {
        self.limiter.tilt()
    }

    #[inline(never)]
    pub fn act(&mut self, context: &TickContext, response: Option<Response>, events: &mut Events) -> Command {
        if !self.brake(context, response, events) {
            let finite = self.limiter.approach(Vec2::zeros());
            if !matches!(self.progress, StopProgress::Confirming { .. }) {
                self.progress = if finite && self.tilt() == Tilt::LEVEL {
                    StopProgress::Confirming { since_s: context.clock_s }
                } else {
                    StopProgress::Levelling
                };
            }
        }
        let thrust = self.despin.as_mut().and_then(|despin| despin.thrust(context, events));
        self.despin = thrust.and(self.despin);
        Command {
            legs: Motion::MoveTo(self.tilt()),
            spool: if self.halt_spool { Motion::Halt } else { Motion::Idle },
            thrust: thrust.unwrap_or_default(),
        }
    }

    /// Runs one cycle of braking. Returns whether the stop is still braking.
    fn brake(&mut self, context: &TickContext, response: Option<Response>, events: &mut Events) -> bool {
        let (StopProgress::Braking { since_s, last_moving_s }, Some(estimate)) =
            (&mut self.progress, context.estimate)
        else {
            return false;
        };
        let brake = context.brake();
        if estimate.tether.taut || brake.leftover_speed_m_s(estimate) > AT_REST_M_S {
            *last_moving_s = context.clock_s;
        }
        let in_time = context.clock_s - *since_s < MAX_BRAKING_S;
        let speed_m_s = estimate.velocity_m_s.norm();
        if !in_time && speed_m_s > 2.0 * AT_REST_M_S {
            let _ = events.try_push(Event::BrakeTimedOut { speed_m_s });
        }
        response <= Some(Response::Brake)
            && !context.is_docked
            && in_time
            && context.clock_s - *last_moving_s < AT_REST_FOR_S
            && self.limiter.approach(brake.command_m_s2(estimate))
    }

    /// Whether both legs confirmed level, or `None` until the stop is over.
    pub fn outcome(&self, context: &TickContext) -> Option<bool> {
        let StopProgress::Confirming { since_s } = self.progress else { return None };
        let waited_s = context.clock_s - since_s;
        let tolerance_deg = if waited_s < ARRIVE_WITHIN_S { EXACTLY_LEVEL_DEG } else { NEARLY_LEVEL_DEG };
        let legs = context.drives.legs_level(since_s, tolerance_deg, context.findings);
        let level = legs == [Some(true); 2];
        // A leg that failed in a run is not waited for. Without a run, it may just not have answered yet.
        let pending = if self.was_armed { legs.contains(&Some(false)) } else { !level };
        (self.despin.is_none() && (!pending || waited_s >= CONFIRM_WITHIN_S)).then_some(level)
    }
}
