//! The running controller: one goal, the laws that pursue it, and smooth hand-overs between goals.

use super::orbit::{FreeFlight, forces_on_floater, orbit_motion};
use super::position::{PositionPid, lqr, within_tether};
use super::reference::{at_rest, path_at, profile_at, wave_at};
use super::tension::TensionLoop;
use crate::controller::estimation::{Estimate, Model};
use crate::controller::safety::SpoolRamp;
use crate::signals::{Event, Events, Gains, Goal, Mode, Orbit, PositionLaw, Release, Tilt, Vec2};

/// The difference between the old law and the new one fades over this time.
const HAND_OVER_S: f64 = 0.1;
/// Paying out slows from full speed at the upper share of the wanted tension to a halt at the lower.
const SAG_SHARES: [f64; 2] = [0.35, 0.65];

/// What every law is given.
pub(super) struct Context<'a> {
    pub model: &'a Model,
    pub gains: &'a Gains,
    pub estimate: &'a Estimate,
    pub spool: &'a SpoolRamp,
    /// Of zero mean motion while orbital forces are off.
    pub orbit: Orbit,
    /// The orbital acceleration of the floater, and its two derivatives.
    pub orbital: [Vec2; 3],
    pub elapsed_s: f64,
    /// What the last cycle asked for, less what the limits let through.
    pub shortfall_m_s2: Vec2,
}

/// The references in force, for the record.
#[derive(Debug, Clone, Copy, Default)]
pub struct Targets {
    pub position_m: Option<Vec2>,
    pub tension_n: Option<f64>,
}

#[derive(Debug, Clone, Copy)]
pub struct Demand {
    pub acceleration_m_s2: Vec2,
    pub targets: Targets,
    /// The share of its speed at which the spool may pay out.
    pub pay_out_share: f64,
    pub tether_not_found: bool,
}

impl Demand {
    fn of(acceleration_m_s2: Vec2) -> Self {
        Self { acceleration_m_s2, targets: Targets::default(), pay_out_share: 1.0, tether_not_found: false }
    }
}

/// What a cycle hands to [`Controller::update`].
pub struct Inputs<'a> {
    pub clock_s: f64,
    pub elapsed_s: f64,
    pub gains: &'a Gains,
    pub estimate: Option<&'a Estimate>,
    pub spool: &'a SpoolRamp,
    /// The last command, after the limits.
    pub applied: Tilt,
}

#[derive(Debug)]
pub struct Controller {
    model: Model,
    goal: Goal,
    started_s: f64,
    /// Where the goal's profile starts. Taken from the bench when the mode is new.
    start: Option<Vec2>,
    /// The state through which the free orbit passes, once the floater has been let go.
    released: Option<(Release, FreeFlight)>,
    position_pid: PositionPid,
    tension: TensionLoop,
    wanted_m_s2: Option<Vec2>,
    /// `None` asks for a new hand-over.
    hand_over_m_s2: Option<Vec2>,
}

impl Controller {
    pub fn new(model: Model, goal: Goal, clock_s: f64) -> Self {
        Self {
            model,
            goal,
            started_s: clock_s,
            start: None,
            released: None,
            position_pid: PositionPid::default(),
            tension: TensionLoop::new(),
            wanted_m_s2: None,
            hand_over_m_s2: None,
        }
    }

    pub fn mode(&self) -> Mode {
        self.goal.mode()
    }

    /// Within one mode the laws keep their state, so that a held tether stays held.
    pub fn pursue(&mut self, goal: Goal, clock_s: f64) {
        if goal.mode() != self.mode() {
            *self = Self::new(self.model, goal, clock_s);
            return;
        }
        let so_far = self.goal.profile().zip(self.start);
        self.start = so_far.map(|(profile, start)| path_at(profile, start, clock_s - self.started_s)[0]);
        (self.goal, self.started_s, self.released) = (goal, clock_s, None);
        self.hand_over();
    }

    /// The next command carries on from the last, whatever the law then says.
    pub fn hand_over(&mut self) {
        self.hand_over_m_s2 = None;
    }

    pub fn update(&mut self, inputs: &Inputs, events: &mut Events) -> Demand {
        let since_s = inputs.clock_s - self.started_s;
        // An open-loop tilt is given as asked, behind the rate limit alone.
        if let Goal::Tilt(profile) = &self.goal {
            let start_rad = *self.start.get_or_insert(inputs.applied.as_vector_rad());
            return Demand::of(
                Tilt::from_vector_rad(profile_at(profile, start_rad, since_s)[0]).acceleration_m_s2(),
            );
        }
        let Some(estimate) = inputs.estimate.filter(|_| self.mode() != Mode::Level) else {
            return Demand::of(Vec2::zeros());
        };

        let model = self.model;
        let applied_m_s2 = inputs.applied.acceleration_m_s2();
        let orbit = self.goal.orbit().unwrap_or_default();
        let context = Context {
            model: &model,
            gains: inputs.gains,
            estimate,
            spool: inputs.spool,
            orbit,
            orbital: forces_on_floater(&orbit, estimate, &model),
            elapsed_s: inputs.elapsed_s,
            shortfall_m_s2: self.wanted_m_s2.unwrap_or(applied_m_s2) - applied_m_s2,
        };
        let mut demand = self.closed_loop(&context, since_s, events);
        let law_m_s2 = demand.acceleration_m_s2 + model.lead(context.orbital);
        let possible_m_s2 = law_m_s2.cap_magnitude(model.max_accel_m_s2);
        let hand_over_m_s2 = match self.hand_over_m_s2 {
            Some(fading_m_s2) => fading_m_s2 * (-inputs.elapsed_s / HAND_OVER_S).exp(),
            None => applied_m_s2 - possible_m_s2,
        };
        self.hand_over_m_s2 = Some(hand_over_m_s2);
        self.wanted_m_s2 = Some(law_m_s2 + hand_over_m_s2);
        demand.acceleration_m_s2 = possible_m_s2 + hand_over_m_s2;
        demand
    }

    /// The controller's own demand, without the orbital forces beneath it.
    fn closed_loop(&mut self, context: &Context, since_s: f64, events: &mut Events) -> Demand {
        let estimate = context.estimate;
        // The estimate is of the moment when the command takes effect, so the reference is too.
        let ahead_s = since_s + context.gains.command_delay_s;
        let (command_m_s2, target_m) = match &self.goal {
            Goal::Level | Goal::Tilt(_) => (Vec2::zeros(), None),
            Goal::Position { profile, law, .. } => {
                let start_m = *self.start.get_or_insert(estimate.position_m);
                let reference = within_tether(context, profile_at(profile, start_m, ahead_s));
                let command_m_s2 = match law {
                    PositionLaw::Lqr => lqr(context, &reference),
                    PositionLaw::Pid => self.position_pid.command_m_s2(context, &reference),
                };
                (command_m_s2, Some(profile_at(profile, start_m, since_s)[0]))
            }
            Goal::Tension { profile, toward_m, .. } => {
                let start_n = *self.start.get_or_insert(Vec2::x() * estimate.tether.tension_n.max(0.0));
                let (target_n, wave_n) =
                    (path_at(profile, start_n, since_s)[0].x, wave_at(profile.wave, since_s));
                let (_, bearing) = self.model.chord(Vec2::from(*toward_m));
                let output = self.tension.update(context, bearing, target_n, &wave_n, events);
                let held_n = if output.holding { estimate.tether.tension_n } else { 0.0 };
                let share = held_n / (target_n + wave_n[0].x).max(1e-6);
                return Demand {
                    acceleration_m_s2: output.command_m_s2,
                    targets: Targets {
                        position_m: Some(output.target_m),
                        tension_n: Some(target_n + wave_n[0].x),
                    },
                    pay_out_share: ((share - SAG_SHARES[0]) / (SAG_SHARES[1] - SAG_SHARES[0]))
                        .clamp(0.0, 1.0),
                    tether_not_found: output.not_found,
                };
            }
            Goal::Orbit { release, .. } => self.orbit(context, *release, since_s, events),
        };
        Demand { targets: Targets { position_m: target_m, tension_n: None }, ..Demand::of(command_m_s2) }
    }

    fn orbit(
        &mut self,
        context: &Context,
        planned: Option<Release>,
        since_s: f64,
        events: &mut Events,
    ) -> (Vec2, Option<Vec2>) {
        let estimate = context.estimate;
        let release = self.released.as_ref().map(|(release, _)| *release).or(planned).unwrap_or(Release {
            after_s: since_s,
            run_up_s: 0.0,
            position_m: estimate.position_m.into(),
            velocity_m_s: estimate.velocity_m_s.into(),
        });
        let reference_at = |since_s: f64| {
            let from_release_s = since_s - release.after_s;
            let on_orbit = |t_s| {
                orbit_motion(&context.orbit, release.position_m.into(), release.velocity_m_s.into(), t_s)
            };
            if from_release_s < -release.run_up_s {
                at_rest(on_orbit(-release.run_up_s)[0])
            } else {
                on_orbit(from_release_s)
            }
        };
        // A tethered floater that was not steered anywhere has no analytic path to be compared with.
        let target_m = (planned.is_some() || !self.model.tethered).then(|| reference_at(since_s)[0]);
        if since_s < release.after_s {
            return (lqr(context, &reference_at(since_s + context.gains.command_delay_s)), target_m);
        }
        let (_, flight) = self.released.get_or_insert_with(|| {
            let _ = events.try_push(Event::OrbitReleased);
            (release, FreeFlight::starting_at(estimate))
        });
        (flight.command_m_s2(context), target_m)
    }
}
