//! Tension mode: take up the slack, then PID along the tether while the LQR holds the floater across it.
//!
//! ```text
//! approach ──near the end──► creep ──the load cell answers──► hold
//!     ▲                        └──too far──► no tether          │
//!     └───────────────────────────── slack ─────────────────────┘
//! ```
//!
//! The PID must never run on a slack tether: the floater would fall through the slack and hit
//! the end at many times the tension asked for.

use super::controller::Context;
use super::integrator::Integrator;
use super::position::{lqr, lqr_on};
use super::reference::{Kinematics, at_rest};
use crate::controller::estimation::{Lag, LagStep};
use crate::signals::{Event, Events, Vec2};

/// The approach ends this far short of the tether's believed end, or of its measured one.
const STANDOFF_M: f64 = 0.009;
const FOUND_STANDOFF_M: f64 = 0.003;
const ARRIVED_M: f64 = 0.004;
/// Farther inside the end than this is slack, not a bounce.
const SLACK_M: f64 = 0.004;

#[derive(Debug)]
enum Phase {
    Approach,
    Creep { past_end_m: f64 },
    Hold(Hold),
}

#[derive(Debug)]
struct Hold {
    /// The target, smoothed so that it does not ring the tether. Only x is used.
    smoothed_n: Lag,
    integrator: Integrator,
    without_tension_s: f64,
}

#[derive(Debug)]
pub struct TensionLoop {
    phase: Phase,
}

pub struct TensionOutput {
    pub command_m_s2: Vec2,
    pub target_m: Vec2,
    pub holding: bool,
    /// The search has gone too far past the tether's believed end.
    pub not_found: bool,
}

impl TensionLoop {
    pub fn new() -> Self {
        Self { phase: Phase::Approach }
    }

    /// `bearing` is the line from the anchor to hold. `wave_n` rides on `target_n`, in x.
    pub fn update(
        &mut self,
        context: &Context,
        bearing: Vec2,
        target_n: f64,
        wave_n: &Kinematics,
        events: &mut Events,
    ) -> TensionOutput {
        self.change_phase(context, bearing, events);
        let Context { estimate, model, .. } = context;
        let end_m = estimate.tether.end_m();
        let on_line = |distance_m: f64, speed_m_s: f64| {
            let mut reference = at_rest(model.anchor_m + bearing * distance_m);
            reference[1] = bearing * speed_m_s;
            reference
        };
        let (reference, not_found) = match &mut self.phase {
            Phase::Approach => (on_line(end_m - standoff_m(context), context.spool.speed_m_s), false),
            Phase::Creep { past_end_m } => {
                *past_end_m += model.creep_speed_m_s * context.elapsed_s;
                let reference = on_line(end_m + *past_end_m, context.spool.speed_m_s + model.creep_speed_m_s);
                (reference, *past_end_m > model.tether_search_m)
            }
            Phase::Hold(hold) => {
                let along = estimate.tether.direction;
                let reference = on_line(estimate.tether.distance_m, estimate.velocity_m_s.dot(&along));
                let across_m_s2 = lqr_on(context, &reference, |error| error - along * error.dot(&along));
                let along_m_s2 = hold.command_m_s2(context, target_n, wave_n);
                let command_m_s2 = across_m_s2 + along * along_m_s2;
                return TensionOutput {
                    command_m_s2,
                    target_m: reference[0],
                    holding: true,
                    not_found: false,
                };
            }
        };
        TensionOutput {
            command_m_s2: lqr(context, &reference),
            target_m: reference[0],
            holding: false,
            not_found,
        }
    }

    fn change_phase(&mut self, context: &Context, bearing: Vec2, events: &mut Events) {
        let Context { estimate, model, .. } = context;
        let tether = &estimate.tether;
        let end_m = estimate.tether.end_m();
        match &mut self.phase {
            Phase::Approach | Phase::Creep { .. }
                if tether.taut && tether.distance_m > end_m - SLACK_M / 2.0 =>
            {
                self.phase = Phase::Hold(Hold::new(context));
                let _ = events.try_push(Event::TetherContact);
            }
            Phase::Approach => {
                let standoff_m = standoff_m(context);
                let error_m = estimate.position_m - (model.anchor_m + bearing * (end_m - standoff_m));
                let speed_m_s = (estimate.velocity_m_s - bearing * context.spool.speed_m_s).norm();
                if error_m.norm() < ARRIVED_M && speed_m_s < 3.0 * model.creep_speed_m_s {
                    self.phase = Phase::Creep { past_end_m: -standoff_m };
                }
            }
            Phase::Creep { .. } => {}
            Phase::Hold(hold) => {
                hold.without_tension_s =
                    if tether.taut { 0.0 } else { hold.without_tension_s + context.elapsed_s };
                // A bounce is back within half a ring. Past the end without tension, the thread is gone.
                let bounced =
                    hold.without_tension_s < 1.0 + model.lag_s && (tether.distance_m - end_m).abs() < SLACK_M;
                if !tether.taut && !bounced {
                    self.phase = Phase::Approach;
                    let _ = events.try_push(Event::TetherSlack);
                }
            }
        }
    }
}

fn standoff_m(context: &Context) -> f64 {
    if context.estimate.tether.found_end_m.is_some() { FOUND_STANDOFF_M } else { STANDOFF_M }
}

impl Hold {
    fn new(context: &Context) -> Self {
        let Context { estimate, model, .. } = context;
        let along = estimate.tether.direction;
        let bias_m_s2 = (estimate.drift_m_s2() + context.orbital[0]).dot(&along);
        // Start from what the table already pulls with. A bounce reads more, but does not last.
        let pull_n = model.mass_kg * (estimate.table_m_s2 + estimate.drift_m_s2()).dot(&along);
        Self {
            smoothed_n: Lag::at_rest(Vec2::x() * pull_n.min(estimate.tether.tension_n).max(0.0)),
            integrator: Integrator { output_m_s2: -bias_m_s2 },
            without_tension_s: 0.0,
        }
    }

    /// The acceleration along the tether.
    fn command_m_s2(&mut self, context: &Context, target_n: f64, wave_n: &Kinematics) -> f64 {
        let Context { estimate, model, .. } = context;
        let tether = &estimate.tether;
        // Slow against the ring, and not so fast that the lead for a slow table saturates.
        let smoothing_s = (7.0 / model.ring_rad_s(tether.length_m)).max(0.7 * model.lag_s).max(0.3);
        let target_n = Vec2::x() * target_n;
        self.smoothed_n.advance(target_n, &LagStep::new(smoothing_s, context.elapsed_s));
        let smoothed_n =
            [self.smoothed_n.value, self.smoothed_n.rate, self.smoothed_n.curvature(target_n, smoothing_s)];
        let reference_n: [f64; 3] = std::array::from_fn(|order| smoothed_n[order].x + wave_n[order].x);

        let pid = context.gains.tension_pid(tether.length_m);
        let error_n = reference_n[0] - tether.tension_n;
        let shortfall_m_s2 = context.shortfall_m_s2.dot(&tether.direction);
        // Between two bounces the error says nothing about the steady pull.
        let change_m_s2 = if tether.taut { pid.ki * error_n * context.elapsed_s } else { 0.0 };
        model.lead(reference_n) / model.mass_kg
            + context.spool.accel_m_s2
            + pid.kp * error_n
            + self.integrator.advance(change_m_s2, shortfall_m_s2, model.max_accel_m_s2)
            + pid.kd * (reference_n[1] - tether.tension_n_s)
    }
}
