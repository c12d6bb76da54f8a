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
//! A request to level goes straight from idle or faulted to stopping, and leaves out the braking.
//!
//! The controller lives inside [`Phase::Active`], so none of its state can outlive a stop.

use super::context::TickContext;
use super::stop::SafeStop;
use crate::controller::estimation::{Model, ThrusterModel};
use crate::controller::laws::{
    Controller, LawInputs, LawOutput, Targets, ThrustControl, VirtualMass, spool_speed_m_s,
};
use crate::controller::safety::{Latch, SpoolPace, SpoolRamp, SpoolSteering, TiltLimiter, limited_thrust};
use crate::settings::Spool;
use crate::signals::{
    Command, Event, Events, Fault, Gains, Goal, Mode, Motion, Orbit, Reply, Shaper, SpoolMove, State, Thrust,
    Tilt, Vec2,
};

/// What the cycle is doing with the drives.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a box would be allocated on the cycle's thread")]
pub enum Phase {
    /// Idle or faulted: nothing is commanded.
    Resting,
    /// Armed or running.
    Active(Active),
    Stopping(SafeStop),
}

/// The state of an armed or running bench.
#[derive(Debug)]
pub struct Active {
    pub limiter: TiltLimiter,
    pub spool: SpoolRamp,
    spool_steering: SpoolSteering,
    virtual_mass: VirtualMass,
    thrust: ThrustControl,
    /// The controller. Until the first goal there is none, and the table is held level.
    controller: Option<Controller>,
}

impl Phase {
    pub fn armed(model: Model, tilt: Tilt, length_m: f64) -> Self {
        Self::Active(Active {
            limiter: TiltLimiter::starting_from(model, tilt),
            spool: SpoolRamp::at_rest(length_m),
            spool_steering: SpoolSteering::default(),
            virtual_mass: VirtualMass::default(),
            thrust: ThrustControl::default(),
            controller: None,
        })
    }

    /// Whether the drives are being commanded.
    pub fn is_live(&self) -> bool {
        !matches!(self, Self::Resting)
    }

    /// Whether detected faults latch, as they do from arming until the end of the stop that follows.
    pub fn is_supervised(&self) -> bool {
        match self {
            Self::Resting => false,
            Self::Active(_) => true,
            Self::Stopping(stop) => stop.was_armed(),
        }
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

    /// The mean motion of the emulated orbit, or zero without orbital forces.
    pub fn mean_motion_rad_s(&self) -> f64 {
        match self {
            Self::Active(Active { controller: Some(controller), .. }) => controller.mean_motion_rad_s(),
            _ => 0.0,
        }
    }

    /// Whether one of the built-in loops is steering the floater.
    pub fn is_holding(&self) -> bool {
        matches!(self, Self::Active(Active { controller: Some(controller), .. }) if controller.is_holding())
    }

    /// The spool's commanded speed, positive when it pays out.
    pub fn spool_speed_m_s(&self) -> f64 {
        if let Self::Active(active) = self { active.spool.speed_m_s } else { 0.0 }
    }

    /// The last commanded tilt, or `None` while the legs are not driven.
    pub fn commanded(&self) -> Option<Tilt> {
        match self {
            Self::Resting => None,
            Self::Active(active) => Some(active.limiter.tilt()),
            Self::Stopping(stop) => Some(stop.tilt()),
        }
    }

    /// Sets the goal. Returns whether it was accepted.
    pub fn set_goal(&mut self, goal: &Goal, clock_s: f64) -> bool {
        let Self::Active(active) = self else { return false };
        match &mut active.controller {
            Some(controller) => controller.set_goal(goal.clone(), clock_s),
            None => active.controller = Some(Controller::new(goal.clone(), clock_s)),
        }
        if matches!(goal, Goal::Level | Goal::Tilt(_)) {
            active.thrust.target_yaw_rad = None;
        }
        if active.free_orbit().is_none() {
            active.thrust.cancel_burn();
        }
        true
    }

    /// Starts a spool move. Returns whether it was accepted.
    pub fn move_spool(&mut self, spool_move: SpoolMove, spool: &Spool) -> bool {
        let Self::Active(active) = self else { return false };
        let sane =
            spool_move.length_m.is_finite() && spool_move.speed_m_s.is_finite() && spool_move.speed_m_s > 0.0;
        if sane {
            // The allowed following error grows with the speed, so a request must not set the speed freely.
            let speed_m_s = spool_move.speed_m_s.min(spool.max_speed_m_s);
            active.spool.goal = Some(SpoolMove { speed_m_s, ..spool_move });
            (active.spool_steering, active.virtual_mass) = Default::default();
        }
        sane
    }

    /// Starts a burn, by the thrusters if there are any and otherwise by tilt. Returns whether it was
    /// accepted.
    pub fn burn(&mut self, delta_v_m_s: Vec2, shaper: &Shaper, thrusters: Option<ThrusterModel>) -> bool {
        let Self::Active(Active { controller: Some(controller), thrust, .. }) = self else { return false };
        if !delta_v_m_s.norm().is_finite() || controller.mode() != Mode::Orbit {
            return false;
        }
        let Some(model) = thrusters.filter(|model| model.max_force_n > 0.0) else {
            return controller.burn(delta_v_m_s);
        };
        thrust.burn(delta_v_m_s, shaper, &model);
        true
    }

    /// Sets the yaw reference. Returns whether it was accepted.
    pub fn hold_yaw(&mut self, yaw_rad: f64) -> bool {
        let is_sane = yaw_rad.is_finite() && !matches!(self.mode(), Mode::Level | Mode::Tilt);
        if let (Self::Active(active), true) = (self, is_sane) {
            active.thrust.target_yaw_rad = Some(yaw_rad);
        }
        is_sane
    }

    pub fn hand_over(&mut self) {
        if let Self::Active(Active { controller: Some(controller), .. }) = self {
            controller.hand_over();
        }
    }

    pub fn stop(&mut self, clock_s: f64) {
        if let Self::Active(active) = self {
            *self = Self::Stopping(SafeStop::braking(active.limiter, active.spool.goal.is_some(), clock_s));
        }
    }

    /// Levels a resting table from the tilt that its legs last reported, and stops an armed one.
    pub fn level(&mut self, model: Model, reported: Option<Tilt>, clock_s: f64) {
        if self.is_live() {
            self.stop(clock_s);
        } else {
            let limiter = TiltLimiter::starting_from(model, reported.unwrap_or(Tilt::LEVEL));
            *self = Self::Stopping(SafeStop::levelling(limiter));
        }
    }

    /// Computes this cycle's command. A fault starts the safe stop in the same cycle, even if the law raises
    /// it only now.
    #[inline(always)]
    pub fn act(
        &mut self,
        context: &TickContext,
        gains: Option<&Gains>,
        latch: &mut Latch,
        events: &mut Events,
    ) -> (Command, Targets) {
        if let (Self::Active(active), Some(gains), None) = (&mut *self, gains, latch.response()) {
            match active.act(context, gains, events) {
                Ok(outcome) => return outcome,
                Err(fault) => latch.raise(fault, events),
            }
        }
        self.stop(context.clock_s);
        let Self::Stopping(stop) = self else { return Default::default() };
        let command = stop.act(context, latch.response(), events);
        if let Some(level) = stop.outcome(context) {
            let _ = events.try_push(Event::Stopped { level });
            *self = Self::Resting;
        }
        (command, Targets::default())
    }
}

impl Active {
    fn free_orbit(&self) -> Option<Orbit> {
        self.controller.as_ref().and_then(Controller::free_orbit)
    }

    fn thrust(&mut self, context: &TickContext, reply: Option<Reply>) -> Result<Thrust, Fault> {
        let Some((model, attitude)) = context.thrusters else { return Ok(Thrust::OFF) };
        let mut wanted = self.thrust.update(&attitude, model, reply, self.free_orbit().is_some());
        // The dock's latch holds the yaw, and the built-in loop would only wind up against it.
        if context.is_docked && reply.is_none_or(|reply| reply.torque_n_m.is_none()) {
            wanted.torque_n_m = 0.0;
        }
        limited_thrust(wanted, model, &attitude).ok_or(Fault::CommandNotFinite)
    }

    fn act(
        &mut self,
        context: &TickContext,
        gains: &Gains,
        events: &mut Events,
    ) -> Result<(Command, Targets), Fault> {
        let is_external =
            self.controller.as_ref().is_some_and(|controller| controller.mode() == Mode::External);
        let reply = context.reply.filter(|_| is_external);
        let inputs = LawInputs {
            clock_s: context.clock_s,
            elapsed_s: context.elapsed_s,
            command_delay_s: context.safety.command_delay_s,
            model: context.model,
            gains,
            estimate: context.estimate,
            spool: &self.spool,
            applied: self.limiter.tilt(),
            reply,
        };
        let output = match &mut self.controller {
            Some(controller) => controller.update(&inputs, events)?,
            None => LawOutput::level(),
        };
        if !self.limiter.approach(output.acceleration_m_s2) {
            return Err(Fault::CommandNotFinite);
        }

        let spool = &context.bench.spool;
        let mass_m_s =
            self.virtual_mass.advance(&self.spool, context.tension_n, context.bench, context.elapsed_s)?;
        let law_m_s = mass_m_s.or_else(|| spool_speed_m_s(&inputs, self.free_orbit()));
        let pace = if mass_m_s.is_some() { SpoolPace::FULL } else { output.spool_pace };
        let asked_m_s =
            reply.and_then(|reply| reply.spool_speed_m_s).filter(|_| context.drives.length_m().is_some());
        self.spool_steering.steer(asked_m_s, &mut self.spool, spool, context.model);
        self.spool.advance(spool, law_m_s, pace, context.elapsed_s);
        let reported_m = context.drives.length_m();
        let target = reported_m.and_then(|reported_m| self.spool.target(spool, reported_m, context.clock_s));
        if let Some(reported_m) = reported_m.filter(|reported_m| self.spool.has_arrived(reported_m.value)) {
            let _ = events.try_push(Event::SpoolArrived { length_m: reported_m.value });
            self.spool = SpoolRamp::at_rest(self.spool.length_m);
        }
        let command = Command {
            legs: Motion::MoveTo(self.limiter.tilt()),
            spool: target.map_or(Motion::Idle, Motion::MoveTo),
            thrust: self.thrust(context, reply)?,
        };
        Ok((command, Targets { yaw_rad: self.thrust.target_yaw_rad, ..output.targets }))
    }
}
