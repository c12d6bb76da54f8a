//! The running controller: one law, the orbital forces that are added to it, and bumpless transfer between
//! goals.

use super::context::{LawContext, LawInputs, LawOutput};
use super::hcw::forces_on_floater;
use super::law::Law;
use crate::signals::{Events, Fault, Goal, Mode, Orbit, Vec2};

/// The time constant with which the difference between the old and the new law's commands fades.
const HAND_OVER_S: f64 = 0.1;
/// The difference below which a hand-over is complete.
const FADED_M_S2: f64 = 1e-9;

/// The law that follows the present goal, with what every law shares.
#[derive(Debug)]
pub struct Controller {
    law: Law,
    orbit: Orbit,
    started_s: f64,
    /// The last cycle's command, before the limits.
    wanted_m_s2: Option<Vec2>,
    /// The decaying offset that makes a hand-over bumpless. `None` starts a new hand-over.
    hand_over_m_s2: Option<Vec2>,
}

impl Controller {
    pub fn new(goal: Goal, clock_s: f64) -> Self {
        let orbit = goal.orbit().unwrap_or_default();
        Self { law: Law::new(goal), orbit, started_s: clock_s, wanted_m_s2: None, hand_over_m_s2: None }
    }

    pub fn mode(&self) -> Mode {
        self.law.mode()
    }

    pub fn mean_motion_rad_s(&self) -> f64 {
        self.orbit.mean_motion_rad_s
    }

    /// The orbit into which the floater has been released, if it is in free flight.
    pub fn free_orbit(&self) -> Option<Orbit> {
        if let Law::Orbit(orbit) = &self.law { orbit.free_orbit() } else { None }
    }

    /// Whether one of the built-in loops is steering the floater.
    pub fn is_holding(&self) -> bool {
        matches!(self.mode(), Mode::Position | Mode::Tension | Mode::Orbit) && self.free_orbit().is_none()
    }

    /// Starts a burn by tilt. Returns whether it was accepted.
    pub fn burn(&mut self, delta_v_m_s: Vec2) -> bool {
        let Law::Orbit(orbit) = &mut self.law else { return false };
        orbit.burn(delta_v_m_s);
        true
    }

    pub fn set_goal(&mut self, goal: Goal, clock_s: f64) {
        self.wanted_m_s2 = self.wanted_m_s2.filter(|_| goal.mode() == self.mode());
        self.orbit = goal.orbit().unwrap_or_default();
        self.law.set_goal(goal, clock_s - self.started_s);
        self.started_s = clock_s;
        self.hand_over();
    }

    /// Starts a bumpless transfer, so that the next command continues from the last whatever the law's output
    /// is.
    pub fn hand_over(&mut self) {
        self.hand_over_m_s2 = None;
    }

    /// Computes this cycle's acceleration command, or the fault that ends the run.
    pub fn update(&mut self, inputs: &LawInputs, events: &mut Events) -> Result<LawOutput, Fault> {
        let LawInputs { model, elapsed_s, .. } = *inputs;
        let since_s = inputs.clock_s - self.started_s;
        // An open-loop tilt needs no bumpless transfer, since the rate limit smooths it.
        if let Law::Tilt(tilt) = &mut self.law {
            return Ok(tilt.update(inputs.applied, since_s));
        }
        let Some(estimate) = inputs.estimate else { return Ok(LawOutput::level()) };

        let applied_m_s2 = inputs.applied.acceleration_m_s2();
        let context = LawContext {
            model,
            gains: inputs.gains,
            estimate,
            spool: inputs.spool,
            orbit: self.orbit,
            orbital: forces_on_floater(&self.orbit, estimate, model),
            elapsed_s,
            since_s,
            ahead_s: since_s + inputs.command_delay_s,
            shortfall_m_s2: self.wanted_m_s2.unwrap_or(applied_m_s2) - applied_m_s2,
            reply: inputs.reply,
        };
        let Some(output) = self.law.feedback(&context, events)? else { return Ok(LawOutput::level()) };
        let law_m_s2 = output.acceleration_m_s2 + model.lead(context.orbital);
        let possible_m_s2 = law_m_s2.cap_magnitude(model.max_accel_m_s2);
        let hand_over_m_s2 = match self.hand_over_m_s2 {
            Some(fading_m_s2) if fading_m_s2.amax() < FADED_M_S2 => Vec2::zeros(),
            Some(fading_m_s2) => fading_m_s2 * libm::exp(-elapsed_s / HAND_OVER_S),
            None => applied_m_s2 - possible_m_s2,
        };
        // An external law takes over only with its first reply. Until then the last command holds.
        let has_taken_over = self.mode() != Mode::External || inputs.reply.is_some();
        self.hand_over_m_s2 = has_taken_over.then_some(hand_over_m_s2);
        self.wanted_m_s2 = Some(law_m_s2 + hand_over_m_s2);
        Ok(LawOutput { acceleration_m_s2: possible_m_s2 + hand_over_m_s2, ..output })
    }
}
