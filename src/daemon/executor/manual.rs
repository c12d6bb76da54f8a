//! Manual runs: arming, steps, notes and injected failures.

use super::steering::Steering;
use super::{Executor, run_name};
use crate::controller::scenario::Cues;
use crate::daemon::api::{ApiError, ErrorCode, Failure, FailureFilter, Subject};
use crate::daemon::supervisor::Effect;
use crate::session::runtime::StopCount;
use crate::session::{Planner, SessionError, timed_injections};
use crate::settings::{ChosenGains, InjectedFault, Problem, Step};
use crate::signals::{Injection, Mode, Persistence, Request, Signal, Vec2};

impl Executor {
    /// Arms the bench and starts a recording. `effect` is an out-parameter, because a run that ends before it
    /// has armed both changes the activity and returns an error.
    pub(super) fn arm(&mut self, stops_seen: StopCount, effect: &mut Effect) -> Result<(), ApiError> {
        self.require_ready(stops_seen)?;
        let mut plan = self.plan.clone();
        plan.loaded.settings.scenario.name = Some("manual".into());
        plan.loaded.settings.bench.tether.length_m = self.length_m();
        let planner = Planner::new(&plan.settings().bench, plan.conditions)?;
        plan.approved.script.gains = planner.gains().clone();
        let measured = self.session.measure(&plan);

        let dir = self.session.arm(&plan, (self.run_options)(), stops_seen)?;
        self.state.setup().cautions = Subject::Request.cautions(measured.warnings.clone());
        self.steering = Some(Steering { planner, measured });
        if self.session.cell().read(|snapshot| snapshot.is_in_run) {
            *effect = Effect::Armed(run_name(&dir));
            return Ok(());
        }
        *effect = self.recover();
        let summary = if let Effect::Idle(Some(run)) = effect { run.summary.as_ref() } else { None };
        Err(ErrorCode::Refused
            .because(summary.and_then(|summary| summary.message.as_deref()).unwrap_or("stopped")))
    }

    pub(super) fn step(&mut self, step: Box<Step>, stops_seen: StopCount) -> Result<Effect, ApiError> {
        let timed = [("at_s", step.at_s.is_some()), ("wait_for", step.wait_for.is_some())];
        if let Some((key, _)) = timed.into_iter().find(|(_, is_given)| *is_given) {
            return Err(Problem::new(
                key,
                "a step takes effect at once",
                "remove the key, or run a scenario",
            )
            .into());
        }
        if *step == Step::default() {
            return Err(Problem::new("mode", "the step is empty", "give a mode, a length_m or gains").into());
        }
        let Some(mut steering) = self.armed_steering() else {
            // An error in the step itself is more useful to report than "not armed".
            self.plan_step(&mut Planner::new(&self.plan.settings().bench, self.plan.conditions)?, &step)?;
            return Err(SessionError::NotArmed.into());
        };
        let requests = self.plan_step(&mut steering.planner, &step)?;
        let chosen = step.gains.over(self.chosen_gains());
        let tuning =
            (step.gains != ChosenGains::default()).then(|| self.stable_tuning(chosen)).transpose()?;
        let warnings = steering.review()?;
        self.session.steer(requests, stops_seen)?;

        tuning.inspect(|tuning| self.adopt_gains(chosen, tuning));
        let holds_tension = self.session.cell().read(|snapshot| snapshot.tick.status.mode == Mode::Tension);
        let tension_pid = holds_tension.then(|| steering.planner.gains().tension_pid(self.length_m()));
        self.steering = Some(steering);
        let mut setup = self.state.setup();
        setup.cautions = Subject::Request.cautions(warnings);
        setup.gains.tension_pid = tension_pid.or(setup.gains.tension_pid);
        Ok(if step.mode.is_some() { Effect::Stepped(step) } else { Effect::None })
    }

    /// A copy of the steering state on which to try a request, or `None` if the bench is not armed.
    pub(super) fn armed_steering(&self) -> Option<Steering> {
        self.steering
            .clone()
            .filter(|_| self.session.cell().read(|snapshot| snapshot.tick.status.state.is_armed()))
    }

    fn plan_step(&self, planner: &mut Planner, step: &Step) -> Result<Vec<Request>, Problem> {
        let row = self.session.cell().read(|snapshot| snapshot.tick.row);
        let [x_m, y_m] = [Signal::X, Signal::Y].map(|signal| row.get(signal).unwrap_or(0.0));
        planner.assume(Vec2::new(x_m, y_m), self.length_m());
        planner.plan(step, "", None)
    }

    pub(super) fn note(&mut self, text: String) -> Result<(), ApiError> {
        if text.trim().is_empty() {
            return Err(Problem::new("text", "the note is empty", "write something").into());
        }
        self.session.note(text.clone())?;
        self.state.broadcaster.announce("note", &text);
        Ok(())
    }

    pub(super) fn inject(&mut self, failure: &Failure, stops_seen: StopCount) -> Result<(), ApiError> {
        let Failure { kind, device, duration_s, amount } = *failure;
        let fault = InjectedFault { at_s: 0.0, kind, device, duration_s, amount, expect: None };
        let timed = timed_injections(&[fault], 0.0, &self.plan.conditions)
            .map_err(|problem| Problem { key: problem.key.replace("fault[0].", ""), ..problem })?;
        let injections = timed.into_iter().map(|(_, injection)| injection).collect();
        Ok(self.session.cue(Cues { injections, ..Cues::default() }, Some(stops_seen))?)
    }

    pub(super) fn end_injections(
        &mut self,
        filter: &FailureFilter,
        stops_seen: StopCount,
    ) -> Result<(), ApiError> {
        let is_meant = |injection: &Injection| {
            filter.kind.is_none_or(|kind| kind == injection.kind)
                && filter.device.is_none_or(|device| Some(device) == injection.device)
        };
        let injected = self.session.snapshot().injected;
        let meant: Vec<_> = injected.iter().map(|(injection, _)| injection).filter(is_meant).collect();
        if let Some(lasting) = meant.iter().find(|meant| meant.kind.persistence() == Persistence::Permanent) {
            return Err(ErrorCode::Refused
                .because(format_args!("{lasting} cannot be undone; start the plant afresh")));
        }
        for injection in meant {
            let injections = [injection.ending()].into_iter().collect();
            self.session.cue(Cues { injections, ..Cues::default() }, Some(stops_seen))?;
        }
        Ok(())
    }
}
