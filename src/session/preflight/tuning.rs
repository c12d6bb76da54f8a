//! Every loop of a bench, with its gains, poles and margins.

use schemars::JsonSchema;
use serde::Serialize;

use super::LoopInUse;
use crate::controller::design::{Designer, Loop, Review};
use crate::controller::scenario::StepReader;
use crate::settings::{Bench, ChosenGains, LqrWeights, Problem, Settings};
use crate::signals::Pid;

/// Every loop of a bench.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Tuning {
    /// The time between two commands to the same leg that the design assumes. It is zero on the twin.
    pub bus_period_s: f64,
    pub loops: Vec<LoopReport>,
}

/// One loop, with its gains, poles and margins.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct LoopReport {
    /// The setting that overrides the designed gains.
    pub key: &'static str,
    pub designed: bool,
    pub gains: LoopGains,
    /// The gains as they would be written under `key`.
    pub gains_text: String,
    /// The tether length that tension gains are for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub length_m: Option<f64>,
    pub mean_motion_rad_s: f64,
    /// The speed that a position loop reaches on a long move. It is limited so that the legs can still stop
    /// the floater cleanly.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub top_speed_m_s: Option<f64>,
    #[serde(flatten)]
    pub review: Review,
    /// Why a run would refuse these gains.
    #[serde(skip)]
    pub refusal: Option<Problem>,
}

/// One loop's gains.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum LoopGains {
    Pid(Pid),
    Lqr {
        #[serde(flatten)]
        weights: LqrWeights,
        /// The gain matrix. Its rows are x and y. Its columns are position, velocity, the table's
        /// acceleration and its jerk, each x then y.
        k: [[f64; 8]; 2],
    },
}

/// The tuning for the gains and the orbit that the scenario ends with, over all its tether lengths.
pub fn tuning(settings: &Settings, bus_period_s: f64) -> Result<Tuning, Problem> {
    let bench = &settings.bench;
    let (mut chosen, mut mean_motion_rad_s, mut lengths_m) =
        (bench.control.gains, 0.0, [bench.tether.length_m; 2]);
    for (index, step) in settings.scenario.steps.iter().enumerate() {
        let reader = StepReader { step, bench, prefix: &format!("step[{index}].") };
        chosen = step.gains.over(chosen);
        mean_motion_rad_s = reader
            .goal()?
            .and_then(|goal| goal.orbit())
            .map_or(mean_motion_rad_s, |orbit| orbit.mean_motion_rad_s);
        if let Some(spool_move) = reader.spool_move()? {
            let length_m = spool_move.length_m.max(bench.spool.min_length_m).min(bench.spool.capacity_m);
            lengths_m = [lengths_m[0].min(length_m), lengths_m[1].max(length_m)];
        }
    }
    Tuning::of(&Designer { bench, bus_period_s, mean_motion_rad_s }, chosen, lengths_m)
}

impl Tuning {
    pub fn of(designer: &Designer, chosen: ChosenGains, lengths_m: [f64; 2]) -> Result<Self, Problem> {
        let Designer { bench, bus_period_s, mean_motion_rad_s } = *designer;
        let design = designer.design(&chosen, bench.tether.attached.then_some(lengths_m))?;
        let tension = design.gains.tension.iter().map(|point| Loop::Tension { length_m: point.length_m });
        let loops = tension.chain([Loop::Lqr, Loop::PositionPid]).map(|which| LoopInUse {
            which,
            mean_motion_rad_s,
            chosen,
            design: design.clone(),
        });
        Ok(Self { bus_period_s, loops: loops.map(|in_use| report(&in_use, bench, bus_period_s)).collect() })
    }
}

fn report(in_use: &LoopInUse, bench: &Bench, bus_period_s: f64) -> LoopReport {
    let (gains, designed) = (&in_use.design.gains, !in_use.is_chosen_in(&in_use.chosen));
    let (loop_gains, length_m) = match in_use.which {
        Loop::Lqr => (LoopGains::Lqr { weights: in_use.design.lqr_weights, k: gains.lqr }, None),
        Loop::PositionPid => (LoopGains::Pid(gains.position_pid), None),
        Loop::Tension { length_m } => (LoopGains::Pid(gains.tension_pid(length_m)), Some(length_m)),
    };
    let review = in_use.review(bench, bus_period_s);
    let designer = Designer { bench, bus_period_s, mean_motion_rad_s: in_use.mean_motion_rad_s };
    LoopReport {
        key: in_use.key(),
        designed,
        gains: loop_gains,
        gains_text: in_use.gains_text(),
        length_m,
        mean_motion_rad_s: if length_m.is_some() { 0.0 } else { in_use.mean_motion_rad_s },
        top_speed_m_s: designer.top_speed_m_s(gains, in_use.which).filter(|_| review.stable),
        review,
        // A designed PID that cannot hold an orbit is no reason to refuse a run that uses the LQR.
        refusal: in_use.refusal(bench, bus_period_s).filter(|_| !designed),
    }
}
