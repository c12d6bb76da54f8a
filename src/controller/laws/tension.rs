//! Tension mode: take up the slack, then PID along the tether while the LQR holds the floater across it.
//!
//! ```text
//! approach ──near the end──► creep ──the load cell answers──► hold
//!     ▲                        └──too far──► no tether          │
//!     └───────────────────────────── slack ─────────────────────┘
//! ```
//!
//! The PID must never run on a slack tether: the floater would accelerate through the slack, and hit the end
//! at many times the target tension. Nor may it run between bounces, which it would amplify. A bouncing
//! floater gets a steady pull and some damping until the tether stays taut.

use std::f64::consts::TAU;

use super::bounce::Bounces;
use super::context::{LawContext, LawOutput, Targets};
use super::integrator::Integrator;
use super::lqr::{lqr, lqr_on};
use super::reference::{Kinematics, Reference, at_rest};
use crate::controller::estimation::{Lag, LagStep, STILL_M_S};
use crate::controller::safety::SpoolPace;
use crate::signals::{Event, Events, Fault, Trajectory, Vec2};

/// How far short of the tether's end the approach stops. `FOUND_STANDOFF_M` applies once the end has been
/// measured.
const STANDOFF_M: f64 = 0.009;
const FOUND_STANDOFF_M: f64 = 0.003;
const ARRIVED_M: f64 = 0.004;
/// The distance from the tether's end beyond which a loss of tension is slack, not a bounce.
const SLACK_M: f64 = 0.004;
/// A bounce is over once the tether has stayed taut for one period of its ringing plus this time. A stiff
/// tether needs longer, because the load cell's filter hides its last bounces.
const SETTLED_S: f64 = 0.3;
const STIFF_SETTLED_S: f64 = 1.0;
/// How long a bounce may leave the tether without tension, beyond the table's lag.
const LONGEST_BOUNCE_S: f64 = 2.0;
/// The least time over which a change of tension is smoothed.
const MIN_SMOOTHING_S: f64 = 0.6;
/// The fraction of the target tension that is applied until the floater has settled on a stiff tether, or
/// `SEATING_N` if that is more. A rising pull would make the bounces larger.
const SEATING_SHARE: f64 = 0.3;
const SEATING_N: f64 = 0.15;
/// A reading under this fraction of the filtered tension is a bounce that the filter hides.
const DIP_SHARE: f64 = 0.4;
/// The lag behind the creep's reference at which a taut tether counts as found, however low its tension is.
const HELD_BACK_M: f64 = 0.008;
/// The fractions of the target tension between which paying out slows, from full speed at the upper to a halt
/// at the lower.
const SAG_SHARES: [f64; 2] = [0.35, 0.65];
/// The fraction by which the spool's acceleration may change the tension before the lagging table has
/// followed.
const RAMP_SHARE: f64 = 0.2;

#[derive(Debug)]
enum TensionPhase {
    Approach,
    Creep { past_end_m: f64 },
    Hold(Hold),
}

/// The state of the PID on a taut tether.
#[derive(Debug)]
struct Hold {
    /// The target tension, smoothed so that it does not excite the tether's ringing. Only x is used.
    smoothed_n: Lag,
    integrator: Integrator,
    without_tension_s: f64,
    /// How much longer the tether must stay taut before a bounce counts as over.
    bouncing_s: f64,
    /// How much longer the tether must stay taut before the full tension is applied.
    seating_s: f64,
    bounces: Bounces,
}

/// The law of tension mode.
#[derive(Debug)]
pub struct TensionControl {
    /// The tension reference, in its x component.
    reference_n: Reference,
    /// A point on the line from the anchor that the floater is held on.
    toward_m: Vec2,
    phase: TensionPhase,
}

impl TensionControl {
    pub fn new(trajectory: Trajectory, toward_m: [f64; 2]) -> Self {
        Self {
            reference_n: Reference::new(trajectory),
            toward_m: toward_m.into(),
            phase: TensionPhase::Approach,
        }
    }

    pub fn set_goal(&mut self, trajectory: Trajectory, toward_m: [f64; 2], since_s: f64) {
        self.reference_n.continue_with(trajectory, since_s);
        self.toward_m = toward_m.into();
    }

    /// Computes this cycle's command. It fails if the creep has gone too far past the tether's nominal end.
    #[inline(never)]
    pub fn update(&mut self, context: &LawContext, events: &mut Events) -> Result<LawOutput, Fault> {
        let LawContext { estimate, model, since_s, .. } = *context;
        self.reference_n.start_from(Vec2::x() * estimate.tether.tension_n.max(0.0));
        let (path_n, wave_n) = (self.reference_n.path_at(since_s)[0].x, self.reference_n.wave_at(since_s));
        let (_, bearing) = model.chord(self.toward_m);
        let creep_m_s = model.creep_speed_m_s(estimate.tether.length_m, path_n);
        // The sag of a long tether makes the load cell respond millimetres before its end.
        let straight_n = model.straight_n(estimate.tether.length_m).min(path_n / 2.0);
        let is_firm = estimate.tether.taut && estimate.tether.tension_n > straight_n;
        self.change_phase(context, bearing, creep_m_s, is_firm, events);
        let end_m = estimate.tether.end_m();
        let on_line = |distance_m: f64, speed_m_s: f64| {
            let mut reference = at_rest(model.anchor_m + bearing * distance_m);
            reference[1] = bearing * speed_m_s;
            reference
        };
        let steer_to = |reference: Kinematics| (lqr(context, &reference), reference[0], 0.0);
        let (acceleration_m_s2, target_m, held_n) = match &mut self.phase {
            TensionPhase::Approach => steer_to(on_line(end_m - standoff_m(context), context.spool.speed_m_s)),
            TensionPhase::Creep { past_end_m } => {
                *past_end_m += creep_m_s * context.elapsed_s;
                if *past_end_m > model.tether_search_m && !estimate.tether.taut {
                    return Err(Fault::TetherNotFound);
                }
                steer_to(on_line(end_m + *past_end_m, context.spool.speed_m_s + creep_m_s))
            }
            TensionPhase::Hold(hold) => {
                let along = estimate.tether.direction;
                let reference = on_line(estimate.tether.distance_m, estimate.velocity_m_s.dot(&along));
                let across_m_s2 = lqr_on(context, &reference, |error| error - along * error.dot(&along));
                let along_m_s2 = hold.command_m_s2(context, path_n, &wave_n);
                (across_m_s2 + along * along_m_s2, reference[0], estimate.tether.tension_n)
            }
        };
        let target_n = path_n + wave_n[0].x;
        let share = held_n / target_n.max(1e-6);
        Ok(LawOutput {
            acceleration_m_s2,
            targets: Targets { position_m: Some(target_m), tension_n: Some(target_n), ..Targets::default() },
            spool_pace: SpoolPace {
                pay_out_share: ((share - SAG_SHARES[0]) / (SAG_SHARES[1] - SAG_SHARES[0])).clamp(0.0, 1.0),
                accel_m_s2: RAMP_SHARE * target_n.max(0.0) / model.mass_kg,
            },
        })
    }

    fn change_phase(
        &mut self,
        context: &LawContext,
        bearing: Vec2,
        creep_m_s: f64,
        is_firm: bool,
        events: &mut Events,
    ) {
        let LawContext { estimate, model, .. } = context;
        let tether = &estimate.tether;
        let end_m = estimate.tether.end_m();
        let is_held_back = matches!(self.phase, TensionPhase::Creep { past_end_m }
            if tether.taut && end_m + past_end_m - tether.distance_m > HELD_BACK_M);
        match &mut self.phase {
            TensionPhase::Approach | TensionPhase::Creep { .. }
                if is_held_back || (is_firm && tether.distance_m > end_m - SLACK_M / 2.0) =>
            {
                self.phase = TensionPhase::Hold(Hold::new(context));
                let _ = events.try_push(Event::TetherContact);
            }
            TensionPhase::Approach => {
                let standoff_m = standoff_m(context);
                let error_m = estimate.position_m - (model.anchor_m + bearing * (end_m - standoff_m));
                let speed_m_s = (estimate.velocity_m_s - bearing * context.spool.speed_m_s).norm();
                if error_m.norm() < ARRIVED_M && speed_m_s < 3.0 * creep_m_s.max(STILL_M_S) {
                    self.phase = TensionPhase::Creep { past_end_m: -standoff_m };
                }
            }
            TensionPhase::Creep { .. } => {}
            TensionPhase::Hold(hold) => {
                hold.without_tension_s =
                    if tether.taut { 0.0 } else { hold.without_tension_s + context.elapsed_s };
                let settled_s = if is_stiff(context) { STIFF_SETTLED_S } else { SETTLED_S };
                let ring_s = TAU / model.ring_rad_s(tether.length_m);
                let is_steady = is_firm && tether.reading_n > DIP_SHARE * tether.tension_n;
                hold.bouncing_s =
                    if is_steady { hold.bouncing_s - context.elapsed_s } else { ring_s + settled_s };
                hold.seating_s -= if hold.bouncing_s > 0.0 { 0.0 } else { context.elapsed_s };
                // A bounce is brief, and stays near the end. Past the end without tension, the tether is
                // broken.
                let bounced = hold.without_tension_s < LONGEST_BOUNCE_S + model.lag_s
                    && (tether.distance_m - end_m).abs() < SLACK_M;
                if !tether.taut && !bounced {
                    self.phase = TensionPhase::Approach;
                    let _ = events.try_push(Event::TetherSlack);
                }
            }
        }
    }
}

fn standoff_m(context: &LawContext) -> f64 {
    if context.estimate.tether.found_end_m.is_some() { FOUND_STANDOFF_M } else { STANDOFF_M }
}

/// A smoothing time that is long compared with the period of the tether's ringing.
fn ring_smoothing_s(context: &LawContext) -> f64 {
    7.0 / context.model.ring_rad_s(context.estimate.tether.length_m)
}

fn is_stiff(context: &LawContext) -> bool {
    ring_smoothing_s(context) < MIN_SMOOTHING_S
}

impl Hold {
    fn new(context: &LawContext) -> Self {
        let LawContext { estimate, model, .. } = context;
        let along = estimate.tether.direction;
        let bias_m_s2 = (estimate.drift_m_s2() + context.orbital[0]).dot(&along);
        // Start from the table's present pull. The load cell reads more during a bounce, but only briefly.
        let pull_n = model.mass_kg * (estimate.table_m_s2 + estimate.drift_m_s2()).dot(&along);
        Self {
            smoothed_n: Lag::at_rest(Vec2::x() * pull_n.min(estimate.tether.tension_n).max(0.0)),
            integrator: Integrator { output_m_s2: -bias_m_s2 },
            without_tension_s: 0.0,
            bouncing_s: 0.0,
            seating_s: if is_stiff(context) { STIFF_SETTLED_S } else { 0.0 },
            bounces: Bounces::default(),
        }
    }

    /// The acceleration command along the tether.
    fn command_m_s2(&mut self, context: &LawContext, target_n: f64, wave_n: &Kinematics) -> f64 {
        let LawContext { estimate, model, .. } = context;
        let tether = &estimate.tether;
        // The smoothing must be slow enough that the feed-forward for a slow table does not saturate.
        let smoothing_s = ring_smoothing_s(context).max(0.7 * model.lag_s).max(MIN_SMOOTHING_S);
        let seating_n = (SEATING_SHARE * target_n).max(SEATING_N);
        let is_seating = self.seating_s > 0.0 && seating_n < target_n;
        let (target_n, wave_n) =
            if is_seating { (seating_n, at_rest(Vec2::zeros())) } else { (target_n, *wave_n) };
        let target_n = Vec2::x() * target_n;
        self.smoothed_n.advance(target_n, &LagStep::new(smoothing_s, context.elapsed_s));
        let smoothed_n =
            [self.smoothed_n.value, self.smoothed_n.rate, self.smoothed_n.curvature(target_n, smoothing_s)];
        let reference_n: [f64; 3] = std::array::from_fn(|order| smoothed_n[order].x + wave_n[order].x);

        let pull_m_s2 = model.lead(reference_n) / model.mass_kg + context.spool.accel_m_s2;
        self.bounces.observe(context, reference_n[0]);
        if self.bouncing_s > 0.0 {
            self.integrator.output_m_s2 =
                -(estimate.disturbance_m_s2 + context.orbital[0]).dot(&tether.direction);
            return pull_m_s2
                + self.integrator.output_m_s2
                + self.bounces.damping_m_s2(context, reference_n[0]);
        }

        let pid = context.gains.tension_pid(model.equivalent_length_m(tether.length_m, reference_n[0]));
        let error_n = reference_n[0] - tether.tension_n;
        let shortfall_m_s2 = context.shortfall_m_s2.dot(&tether.direction);
        let change_m_s2 = pid.ki * error_n * context.elapsed_s;
        pull_m_s2
            + pid.kp * error_n
            + self.integrator.advance(change_m_s2, shortfall_m_s2, model.max_accel_m_s2)
            + pid.kd * (reference_n[1] - tether.tension_n_s)
    }
}
