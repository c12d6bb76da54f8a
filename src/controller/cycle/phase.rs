//! The state machine.
//!
//! ```text
//!           arm            goal
//!   idle ───────► armed ───────► running
//!    ▲ ▲            └──────┬──────┘
//!    │ │                   ▼ stop, or any fault
//!    │ └─── no fault ── stopping
//!    │                     ▼ a fault is latched
//!    └────── reset ───── faulted ◄──── emergency stop, from any state
//! ```
//!
//! The controller lives inside [`Phase::Active`], so none of its state can outlive a stop.

use super::stop::SafeStop;
use crate::controller::estimation::{Estimate, Model};
use crate::controller::laws::{Controller, Inputs, Targets};
use crate::controller::safety::{DriveWatch, Findings, Latch, SpoolRamp, TiltLimiter};
use crate::settings::Bench;
use crate::signals::{
    Command, Event, Events, Fault, Gains, Goal, Mode, Motion, SpoolMove, State, Tilt, Vec2,
};

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would be allocated on the cycle's thread")]
pub enum Phase {
    /// Idle or faulted: nothing is commanded.
    Resting,
    /// Armed or running.
    Active(Active),
    Stopping(SafeStop),
}

#[derive(Debug)]
pub struct Active {
    pub limiter: TiltLimiter,
    pub spool: SpoolRamp,
    /// Until there is one, the table is held level.
    controller: Option<Controller>,
}

/// What a phase may look at in one cycle.
pub struct Moment<'a> {
    pub clock_s: f64,
    pub elapsed_s: f64,
    pub bench: &'a Bench,
    pub model: &'a Model,
    pub gains: &'a Gains,
    pub estimate: Option<&'a Estimate>,
    pub drives: &'a DriveWatch,
    pub findings: &'a Findings,
}

impl Phase {
    pub fn armed(model: Model, tilt: Tilt, length_m: f64) -> Self {
        Self::Active(Active {
            limiter: TiltLimiter::starting_from(model, tilt),
            spool: SpoolRamp::at_rest(length_m),
            controller: None,
        })
    }

    pub fn is_live(&self) -> bool {
        !matches!(self, Self::Resting)
    }

    pub fn state(&self, latch: &Latch) -> State {
        match self {
            Self::Resting if latch.faults().is_empty() => State::Idle,
            Self::Resting => State::Faulted,
            Self::Active(Active { controller: None, .. }) => State::Armed,
            Self::Active(_) => State::Running,
            Self::Stopping(_) => State::Stopping,
        }
    }

    pub fn mode(&self) -> Mode {
        match self {
            Self::Active(Active { controller: Some(controller), .. }) => controller.mode(),
            _ => Mode::Level,
        }
    }

    /// The tilt that the legs were last sent to.
    pub fn commanded(&self) -> Option<Tilt> {
        match self {
            Self::Resting => None,
            Self::Active(active) => Some(active.limiter.tilt()),
            Self::Stopping(stop) => Some(stop.tilt()),
        }
    }

    /// Returns whether the goal was taken.
    pub fn pursue(&mut self, model: Model, goal: &Goal, clock_s: f64) -> bool {
        let Self::Active(active) = self else { return false };
        match &mut active.controller {
            Some(controller) => controller.pursue(goal.clone(), clock_s),
            None => active.controller = Some(Controller::new(model, goal.clone(), clock_s)),
        }
        true
    }

    /// Returns whether the move was taken.
    pub fn move_spool(&mut self, spool_move: SpoolMove) -> bool {
        let Self::Active(active) = self else { return false };
        let sane =
            spool_move.length_m.is_finite() && spool_move.speed_m_s.is_finite() && spool_move.speed_m_s > 0.0;
        if sane {
            active.spool.goal = Some(spool_move);
        }
        sane
    }

    pub fn hand_over(&mut self) {
        if let Self::Active(Active { controller: Some(controller), .. }) = self {
            controller.hand_over();
        }
    }

    pub fn stop(&mut self, clock_s: f64) {
        if let Self::Active(active) = self {
            *self = Self::Stopping(SafeStop::begin(active.limiter, active.spool.goal.is_some(), clock_s));
        }
    }

    /// A fault, even one raised by the controller in this very cycle, is answered in the same cycle.
    pub fn act(&mut self, moment: &Moment, latch: &mut Latch, events: &mut Events) -> (Command, Targets) {
        if let (Self::Active(active), None) = (&mut *self, latch.response()) {
            match active.act(moment, events) {
                Ok(outcome) => return outcome,
                Err(fault) => latch.raise(fault, events),
            }
        }
        self.stop(moment.clock_s);
        let Self::Stopping(stop) = self else { return Default::default() };
        let command = stop.act(moment, latch.response(), events);
        if let Some(level) = stop.outcome(moment) {
            let _ = events.try_push(Event::Stopped { level });
            *self = Self::Resting;
        }
        (command, Targets::default())
    }
}

impl Active {
    fn act(&mut self, moment: &Moment, events: &mut Events) -> Result<(Command, Targets), Fault> {
        let inputs = Inputs {
            clock_s: moment.clock_s,
            elapsed_s: moment.elapsed_s,
            gains: moment.gains,
            estimate: moment.estimate,
            spool: &self.spool,
            applied: self.limiter.tilt(),
        };
        let demand = self.controller.as_mut().map(|controller| controller.update(&inputs, events));
        if demand.is_some_and(|demand| demand.tether_not_found) {
            return Err(Fault::TetherNotFound);
        }
        if !self.limiter.approach(demand.map_or(Vec2::zeros(), |demand| demand.acceleration_m_s2)) {
            return Err(Fault::CommandNotFinite);
        }

        let spool = &moment.bench.spool;
        self.spool.advance(spool, demand.map_or(1.0, |demand| demand.pay_out_share), moment.elapsed_s);
        let reported_m = moment.drives.length_m();
        let target = reported_m.and_then(|reported_m| self.spool.target(spool, reported_m, moment.clock_s));
        if let Some(reported_m) = reported_m.filter(|reported_m| self.spool.has_arrived(reported_m.value)) {
            let _ = events.try_push(Event::SpoolArrived { length_m: reported_m.value });
            self.spool = SpoolRamp::at_rest(self.spool.length_m);
        }
        let command = Command {
            legs: Motion::MoveTo(self.limiter.tilt()),
            spool: target.map_or(Motion::Idle, Motion::MoveTo),
        };
        Ok((command, demand.map(|demand| demand.targets).unwrap_or_default()))
    }
}
