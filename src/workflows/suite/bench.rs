//! Runs scenarios one at a time on a real bench, and restores the bench between them.

use super::runner::{Case, CaseRunner};
use super::{CaseOutcome, CaseResult};
use crate::session::verdict::Summary;
use crate::session::{Options, Plan, Session, SessionError, expected_conditions};
use crate::settings::{Bench, Check, Loaded, Prepare, Scenario, Start, Stat, Step};
use crate::signals::{Fault, GRAVITY_M_S2, Mode, Outcome, Signal, Vec2};

const LENGTH_TOLERANCE_M: f64 = 0.001;
/// The slack in the tether when rewinding begins.
const SLACK_M: f64 = 0.02;
/// The extra time for taking up that slack, and for coming to rest afterwards.
const ALLOWANCE_S: f64 = 12.0;
/// The tilt whose pull on the floater sets the rewinding tension.
const PULL_DEG: f64 = 0.3;

/// Makes the floater settle where the twin would start, unless the scenario has its own preparation.
pub fn return_to_start(loaded: &mut Loaded, options: Options) {
    let has_camera = expected_conditions(loaded, options).is_ok_and(|expected| expected.equipment.camera);
    let scenario = &mut loaded.settings.scenario;
    if has_camera && scenario.prepare.is_none() {
        scenario.prepare = Some(Prepare::at(scenario.start.position_m));
    }
}

pub struct RealBench {
    options: Options,
    /// The session. It is kept open, so that no other process takes the bench between runs and no sensor
    /// restarts.
    session: Option<Session>,
    opened_as: Option<Bench>,
    /// Why the remaining scenarios are skipped, once a fault has ended the suite.
    ended: Option<String>,
}

impl RealBench {
    pub fn new(options: Options) -> Self {
        Self { options, session: None, opened_as: None, ended: None }
    }

    pub fn take(&mut self, case: &Case, runner: &CaseRunner) -> CaseResult {
        if let Some(why) = self.ended.clone() {
            return runner.without_a_run(case, CaseOutcome::Skipped, why);
        }
        let result = runner.take(case, |loaded, first| {
            let length_m = first.settings().bench.tether.length_m;
            self.play(case, runner, loaded, length_m)
                .unwrap_or_else(|error| runner.without_a_run(case, CaseOutcome::Fault, error.to_string()))
        });
        if result.status == CaseOutcome::Fault {
            self.ended = Some(format!("a fault in {} ended the suite", result.name));
        }
        result
    }

    /// Runs one scenario and restores the bench. `length_m` is the tether's length when the suite began.
    fn play(
        &mut self,
        case: &Case,
        runner: &CaseRunner,
        loaded: &Loaded,
        length_m: f64,
    ) -> Result<CaseResult, SessionError> {
        // Plan again, with the length that the spool was actually left at.
        let plan = Plan::new(loaded.clone(), self.options)?;
        self.open_as(&plan.settings().bench);
        let result = runner.play(case, &plan, &mut self.session);
        let Some(summary) = result.summary.as_ref().filter(|_| result.status != CaseOutcome::Fault) else {
            return Ok(result);
        };
        let restored =
            self.reset_expected(summary).and_then(|()| self.rewind(case, runner, &plan, loaded, length_m));
        Ok(match restored {
            Ok(()) => result,
            Err(why) => result.then_fault(&format!("the bench could not be put back: {why}")),
        })
    }

    /// Closes the session unless it was opened for the same rate, limits and table, which the drivers keep.
    fn open_as(&mut self, bench: &Bench) {
        let fits = |open: &Bench| {
            (&open.timing, &open.limits, &open.table) == (&bench.timing, &bench.limits, &bench.table)
        };
        if !self.opened_as.as_ref().is_some_and(fits) {
            (self.session, self.opened_as) = (None, Some(bench.clone()));
        }
    }

    /// Brings the tether back to `length_m`, in a recorded run of its own.
    fn rewind(
        &mut self,
        case: &Case,
        runner: &CaseRunner,
        played: &Plan,
        loaded: &Loaded,
        length_m: f64,
    ) -> Result<(), RestoreError> {
        let mut now = loaded.settings.bench.clone();
        played.state_file.load().map_err(SessionError::from)?.apply(&mut now);
        if (now.tether.length_m - length_m).abs() <= LENGTH_TOLERANCE_M {
            return Ok(());
        } else if runner.interrupts.stop_requested() {
            tracing::warn!("the tether is left at {:.3} m, and was {length_m:.3} m", now.tether.length_m);
            return Ok(());
        }
        tracing::info!("returning the tether from {:.3} m to {length_m:.3} m", now.tether.length_m);
        let plan_in = |mode| {
            let mut loaded = loaded.clone();
            loaded.settings.scenario = rewinding(&now, length_m, mode);
            Plan::new(loaded, self.options)
        };
        // Rewind under tension if the bench allows it, because a slack thread winds badly.
        let plan =
            plan_in(Mode::Tension).or_else(|_| plan_in(Mode::Position)).or_else(|_| plan_in(Mode::Level))?;
        let run = runner.record(&plan, &mut self.session, &format!("{}-rewind", case.folder))?;
        match run.summary.outcome {
            Outcome::Pass | Outcome::Aborted => Ok(run.saved.map_err(SessionError::from)?),
            Outcome::Fail | Outcome::Fault => Err(RestoreError::Rewinding(Box::new(run.summary))),
        }
    }

    /// Resets the faults that the scenario expected, so that they do not block the next one. An emergency
    /// stop is left for a person to clear.
    fn reset_expected(&mut self, summary: &Summary) -> Result<(), RestoreError> {
        let is_excused = |fault: Fault| {
            fault != Fault::EmergencyStop
                && summary.faults.iter().any(|raised| raised.expected && raised.name == fault)
        };
        let Some(session) = &mut self.session else { return Ok(()) };
        let snapshot = session.snapshot();
        if !snapshot.latched.is_empty() && snapshot.latched.iter().all(is_excused) {
            session.reset(snapshot.stops)?;
        }
        Ok(())
    }
}

/// Why the bench could not be restored for the next scenario.
#[derive(Debug, thiserror::Error)]
enum RestoreError {
    #[error(transparent)]
    Session(#[from] SessionError),
    #[error("{0}")]
    Rewinding(Box<Summary>),
}

fn rewinding(bench: &Bench, length_m: f64, mode: Mode) -> Scenario {
    let (anchor_m, from_m) = (Vec2::from(bench.tether.anchor_m), bench.tether.length_m);
    let outward = (-anchor_m).try_normalize(1e-9).unwrap_or(Vec2::x());
    let distance_m = match mode {
        Mode::Tension => from_m - SLACK_M,
        _ => (from_m.min(length_m) - SLACK_M).min(anchor_m.norm()),
    };
    let position_m: [f64; 2] = (anchor_m + outward * distance_m).into();
    let speed_m_s = bench.spool.max_speed_m_s.min(0.015);
    let winding_s = (length_m - from_m).abs() / speed_m_s + speed_m_s / bench.spool.max_accel_m_s2;
    let tension_n = bench.floater.mass_kg * GRAVITY_M_S2 * PULL_DEG.to_radians();
    let step = Step {
        mode: Some(mode),
        tension_n: (mode == Mode::Tension).then_some(tension_n),
        target_m: (mode == Mode::Position).then_some(position_m),
        length_m: Some(length_m),
        spool_speed_m_s: Some(speed_m_s),
        ..Step::default()
    };
    let arrived = Check {
        signal: Some(Signal::Length.into()),
        stat: Some(Stat::Final),
        min: Some(length_m - LENGTH_TOLERANCE_M),
        max: Some(length_m + LENGTH_TOLERANCE_M),
        ..Check::default()
    };
    Scenario {
        name: Some("rewind".to_owned()),
        duration_s: Some((1.2 * winding_s + ALLOWANCE_S).ceil()),
        start: Start { position_m, ..Default::default() },
        prepare: (mode != Mode::Level).then(|| Prepare::at(position_m)),
        steps: vec![step],
        checks: vec![arrived],
        ..Scenario::default()
    }
}
