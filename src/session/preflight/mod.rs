//! Preflight: the checks on a scenario that are made before anything moves.

mod budget;
mod conditions;
mod flights;
mod hybrid;
mod initial_state;
mod injections;
mod planner;
mod reach;
mod recent_designs;
mod shaping;
mod stability;
mod trajectory;
mod tuning;

pub use budget::ErrorBudget;
pub use conditions::Conditions;
pub use injections::timed as timed_injections;
pub use planner::Planner;
pub use reach::TARGET_MARGIN_M;
pub use stability::LoopInUse;
pub use tuning::{LoopGains, LoopReport, Tuning, tuning};

use crate::controller::scenario::{Script, ScriptStep};
use crate::settings::{Problem, Settings, Step, Wait, signal_named};
use crate::signals::{Gains, Mode, ShadowSample, Signal, SignalTable};

/// A scenario that has passed preflight, as requests over time.
#[derive(Debug, Clone)]
pub struct Approved {
    pub gains: Gains,
    pub script: Script,
    pub signals: SignalTable,
    pub warnings: Vec<String>,
    /// Descriptions of how the run will differ from the scenario, to suit the bench.
    pub adjustments: Vec<String>,
    pub loops: Vec<LoopInUse>,
    /// The error budget of each orbital flight.
    pub budgets: Vec<ErrorBudget>,
}

/// Checks a scenario, and turns its steps into requests.
pub fn preflight(settings: &Settings, conditions: &Conditions) -> Result<Approved, Problem> {
    let scenario = &settings.scenario;
    let duration_s = match scenario.duration_s {
        Some(duration_s) => duration_s,
        None if scenario.steps.is_empty() => 0.0,
        None => {
            return Err(Problem::new(
                "duration_s",
                "the scenario has steps but no duration",
                "add, for example, duration_s = 10",
            ));
        }
    };
    initial_state::check(settings, conditions)?;
    let mut planner = Planner::new(&settings.bench, *conditions)?;
    planner.assume(scenario.start.position_m.into(), settings.bench.tether.length_m);
    let gains = planner.gains().clone();
    if let Some(prepare) = &scenario.prepare {
        let step = Step { mode: Some(Mode::Position), target_m: Some(prepare.position_m), ..Step::default() };
        planner.plan(&step, "", None).map_err(|problem| match problem.key.as_str() {
            "target_m" | "mode" => Problem { key: "prepare.position_m".into(), ..problem },
            _ => problem,
        })?;
    }

    let signals = settings.signal_table(conditions.plant)?;
    let times_s = step_times_s(&scenario.steps, duration_s)?;
    let mut steps = Vec::new();
    for (index, (step, &at_s)) in scenario.steps.iter().zip(&times_s).enumerate() {
        let next_goal = (index + 1..times_s.len()).find(|later| changes_course(&scenario.steps[*later]));
        let lasts_s = next_goal.map_or(duration_s, |later| times_s[later]) - at_s;
        let requests = planner.plan(step, &format!("step[{index}]."), Some(lasts_s))?;
        let wait_for = step.wait_for.map(|wait| resolve_wait(wait, index, &signals)).transpose()?;
        steps.push(ScriptStep { at_s, wait_for, requests, later_goals: planner.take_later_goals() });
    }

    let injections = injections::timed(&scenario.faults, duration_s, conditions)?;
    let script =
        Script { gains: gains.clone(), prepare: scenario.prepare.clone(), steps, injections, duration_s };
    let (mut warnings, loops) = planner.take_findings();
    let late = scenario
        .checks
        .iter()
        .enumerate()
        .filter(|(_, check)| check.from_s.is_some_and(|from_s| from_s > duration_s));
    warnings.extend(
        late.map(|(index, _)| {
            format!("check[{index}].from_s is after the run's end, so that check will fail")
        }),
    );
    let budgets = budget::budgets(settings, &script);
    warnings.extend(budgets.iter().filter_map(|budget| budget.warning(&settings.bench)));
    Ok(Approved { gains, script, signals, warnings, adjustments: planner.take_adjustments(), loops, budgets })
}

/// Checks the approved gains again, on a bench and bus whose rates have been measured.
pub fn recheck(measured: &Settings, approved: &Approved, conditions: &Conditions) -> Result<(), Problem> {
    approved.loops.iter().try_for_each(|in_use| in_use.recheck(&measured.bench, conditions))
}

/// Whether this step takes the floater off the previous step's path, with a new mode or a burn.
fn changes_course(step: &Step) -> bool {
    step.mode.is_some() || step.delta_v_m_s.or(step.orbit_delta_v_m_s).is_some()
}

fn resolve_wait(wait: Wait, step: usize, signals: &SignalTable) -> Result<(Signal, Wait), Problem> {
    let key = format!("step[{step}].wait_for.signal");
    if ShadowSample::is_signal(wait.signal) {
        let what = format!("{} comes from the shadow twin, which runs behind the loop", wait.signal);
        return Err(Problem::new(key, what, "wait for another signal, and bound this one in a [[check]]"));
    }
    Ok((signal_named(signals, &key, &wait.signal)?, wait))
}

fn step_times_s(steps: &[Step], duration_s: f64) -> Result<Vec<f64>, Problem> {
    let mut times_s: Vec<f64> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let before_s = times_s.last().copied().unwrap_or(0.0);
        let at_s = step.at_s.unwrap_or(before_s);
        let problem = |key: &str, what: String, remedy: &str| {
            Err(Problem::new(format!("step[{index}].{key}"), what, remedy))
        };
        if at_s < before_s {
            return problem(
                "at_s",
                format!("{at_s} is before the step above it, at {before_s}"),
                "put the steps in order of time",
            );
        }
        if at_s > duration_s {
            return problem(
                "at_s",
                format!("{at_s} is after the run's end at {duration_s}"),
                "move the step, or raise duration_s",
            );
        }
        match step.wait_for.map(|wait| (wait.min, wait.max)) {
            Some((None, None)) => {
                return problem("wait_for", "it has no bound to wait for".into(), "add min or max");
            }
            Some((Some(min), Some(max))) if min > max => {
                return problem("wait_for", format!("min {min} is above max {max}"), "swap them");
            }
            _ => times_s.push(at_s),
        }
    }
    Ok(times_s)
}

#[cfg(test)]
mod tests;
