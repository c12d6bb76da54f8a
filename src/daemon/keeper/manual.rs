//! Arming, and the operator's steps.

use super::Keeper;
use super::session::{Kind, Session};
use crate::controller::scenario::ARM_WITHIN_S;
use crate::daemon::api::{ApiError, ErrorCode};
use crate::session::runtime::Interrupts;
use crate::session::{Conditions, Planner, Survey};
use crate::settings::{Bench, ChosenGains, Problem, Step};
use crate::signals::{Blocker, Mode, Request, Signal, State, Vec2};

/// Checks an operator's requests as the preflight checks a file's.
#[derive(Clone)]
pub struct Steering {
    pub planner: Planner,
    /// The bench and its bus, at the rates that were measured before arming.
    measured: (Bench, Conditions),
}

impl Steering {
    /// Checks the loops that the last request closes at the measured rates too, and returns the warnings.
    pub fn review(&mut self) -> Result<Vec<String>, Problem> {
        let (warnings, loops) = self.planner.take_findings();
        loops.iter().try_for_each(|in_use| in_use.recheck(&self.measured.0, &self.measured.1))?;
        Ok(warnings)
    }
}

impl Keeper {
    pub fn arm(&mut self, permit: Interrupts) -> Result<(), ApiError> {
        if self.kind() == Some(Kind::Manual) && self.is_armed() {
            return Ok(());
        }
        self.require_ready(&permit)?;
        let mut plan = self.plan.clone();
        plan.loaded.settings.scenario.name = Some("manual".into());
        plan.loaded.settings.bench.tether.length_m = self.length_m();
        let planner = Planner::new(&plan.settings().bench, plan.conditions)?;
        let dir = self.begin_recording(&mut plan)?;

        let (mut bench, mut conditions) = (plan.settings().bench.clone(), plan.conditions);
        let survey = Survey { status: self.hub.view().tick.status };
        let Some(parked) = self.end_session().parked else {
            self.rest(None);
            return Err(ErrorCode::Unavailable.because("the loop has broken down"));
        };
        // An emergency stop may have come since the bench was seen to be ready.
        if !self.hub.view().tick.status.faults.is_empty() {
            let _ = std::fs::remove_dir(&dir);
            self.rest(Some(parked));
            return Err(ErrorCode::Refused.because("cannot arm: a fault has just been latched"));
        }
        if let Some(wires) = parked.station.plant.wires() {
            conditions.bus_period_s = conditions.bus_period_s.max(wires.measured_bus_period_s());
            self.hub.view().setup.warnings = survey.correct(&mut bench);
        }
        let tare = self.tare_n.map(|zero_n| Request::Tare { zero_n });
        let opening = tare.into_iter().chain([Request::Gains(planner.gains().clone())]).collect();
        self.steering = Some(Steering { planner, measured: (bench, conditions) });
        self.launch(Session::manual(&self.hub, plan, parked.station, opening, dir.clone(), permit), &dir);

        if self.wait_until(f64::INFINITY, |view| view.tick.status.state.is_live()) {
            return Ok(());
        }
        self.recover()?;
        let summary = self.hub.view().setup.last_run.clone().and_then(|run| run.summary);
        Err(ErrorCode::Refused
            .because(summary.and_then(|summary| summary.message).unwrap_or("stopped".into())))
    }

    pub fn step(&mut self, step: Step) -> Result<(), ApiError> {
        let timed = [("at_s", step.at_s.is_some()), ("wait_for", step.wait_for.is_some())];
        if let Some((key, _)) = timed.into_iter().find(|(_, is_given)| *is_given) {
            return Err(Problem::new(
                key,
                "a step takes effect at once",
                "remove the key, or run a scenario",
            )
            .into());
        }
        if step == Step::default() {
            return Err(Problem::new("mode", "the step is empty", "give a mode, a length_m or gains").into());
        }
        self.refuse_during_scenario()?;
        let mut steering = match self.steering.clone().filter(|_| self.is_armed()) {
            Some(steering) => steering,
            None => {
                // What is wrong with the step itself is the more useful thing to hear.
                self.plan_step(&mut Planner::new(&self.plan.settings().bench, self.plan.conditions)?, &step)?;
                return Err(ErrorCode::Refused.because("the bench is not armed; arm it first"));
            }
        };
        let requests = self.plan_step(&mut steering.planner, &step)?;
        let chosen = step.gains.over(self.chosen_gains());
        let tuning =
            (step.gains != ChosenGains::default()).then(|| self.stable_tuning(chosen)).transpose()?;
        let warnings = steering.review()?;

        self.ask(requests)?;
        if !self.is_armed() {
            return Err(ErrorCode::Refused.because("the bench stopped as it took the step"));
        }
        let tension_pid = steering.planner.gains().tension_pid(self.length_m());
        self.steering = Some(steering);
        if let Some(tuning) = tuning {
            self.adopt_gains(chosen, &tuning);
        }
        let mut view = self.hub.view();
        view.setup.warnings = warnings;
        if view.tick.status.mode == Mode::Tension {
            view.setup.gains.tension_pid = Some(tension_pid);
        }
        if step.mode.is_some() {
            view.setup.step = Some(step);
        }
        Ok(())
    }

    fn plan_step(&self, planner: &mut Planner, step: &Step) -> Result<Vec<Request>, Problem> {
        let row = self.hub.view().tick.row;
        let [x_m, y_m] = [Signal::X, Signal::Y].map(|signal| row.get(signal).unwrap_or(0.0));
        planner.assume(Vec2::new(x_m, y_m), self.length_m());
        planner.plan(step, "", None)
    }

    pub(super) fn is_armed(&self) -> bool {
        matches!(self.hub.view().tick.status.state, State::Armed | State::Running)
    }

    pub(super) fn length_m(&self) -> f64 {
        self.hub.view().tick.row.get(Signal::Length).unwrap_or(self.plan.settings().bench.tether.length_m)
    }

    pub(super) fn refuse_during_scenario(&self) -> Result<(), ApiError> {
        match self.kind() {
            Some(Kind::Scenario) => {
                Err(ErrorCode::Refused.because("a scenario is running; wait, or stop it"))
            }
            _ => Ok(()),
        }
    }

    /// A stop that is under way is waited for.
    pub(super) fn require_idle(&mut self) -> Result<(), ApiError> {
        let is_ending = self.hub.view().tick.status.state == State::Stopping
            || (self.kind() == Some(Kind::Manual) && !self.is_armed())
            || self.session.as_ref().is_some_and(Session::is_ending);
        if is_ending {
            self.wait_until(f64::INFINITY, |_| false);
            let _ = self.recover();
        }
        self.refuse_during_scenario()?;
        match self.kind() {
            Some(Kind::Idle) => Ok(()),
            Some(_) => Err(ErrorCode::Refused.because("the bench is armed; stop it first")),
            None => Err(ErrorCode::Unavailable.because("the daemon is shutting down")),
        }
    }

    pub(super) fn require_ready(&mut self, permit: &Interrupts) -> Result<(), ApiError> {
        self.require_idle()?;
        if let Some(file) = self.bench_file.as_ref().filter(|_| self.is_hardware()) {
            file.require_unchanged()?;
        }
        self.watch_disk();
        self.wait_until(ARM_WITHIN_S, |view| {
            permit.stop_requested() || !matches!(view.tick.status.blocker, Some(Blocker::Silent(_)))
        });
        match self.hub.view().blocker() {
            Some(blocker) => Err(ErrorCode::Refused.because(format_args!("cannot arm: {blocker}"))),
            None if permit.stop_requested() => Err(ErrorCode::Refused.because("a stop came first")),
            None => Ok(()),
        }
    }
}
