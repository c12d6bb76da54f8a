//! Previewing and changing gains.

use super::Executor;
use super::gain_changes::gain_changes;
use crate::controller::design::Designer;
use crate::daemon::api::{ApiError, GainsChoice, GainsInUse, LoopName, Preview, Subject};
use crate::session::runtime::StopCount;
use crate::session::{LoopGains, Tuning};
use crate::settings::{ChosenGains, Problem};
use crate::signals::Request;

impl Executor {
    pub(super) fn preview_gains(&self, choice: &GainsChoice) -> Result<Preview, ApiError> {
        let chosen = self.with_choice(choice);
        let tuning = self.tuning(chosen)?;
        let of_the_goal = || {
            let mut steering = self.steering.clone()?;
            steering.planner.choose(chosen).and_then(|_| steering.review()).err()
        };
        let refusal = instability(&tuning).or_else(of_the_goal).map(|problem| problem.to_string());
        Ok(Preview { accepted: refusal.is_none(), refusal, tuning })
    }

    pub(super) fn set_gains(&mut self, choice: &GainsChoice, stops_seen: StopCount) -> Result<(), ApiError> {
        let chosen = self.with_choice(choice);
        let tuning = self.stable_tuning(chosen)?;
        if let Some(mut steering) = self.armed_steering() {
            let gains = steering.planner.choose(chosen)?;
            let warnings = steering.review()?;
            self.session.steer(gains.map(Request::Gains).into_iter().collect(), stops_seen)?;
            self.steering = Some(steering);
            self.state.setup().cautions = Subject::Request.cautions(warnings);
        }
        self.adopt_gains(chosen, &tuning);
        Ok(())
    }

    pub(super) fn chosen_gains(&self) -> ChosenGains {
        self.plan.settings().bench.control.gains
    }

    /// The tuning for these gains. Fails if any loop is unstable, whether or not the current goal uses that
    /// loop.
    pub(super) fn stable_tuning(&self, chosen: ChosenGains) -> Result<Tuning, Problem> {
        let tuning = self.tuning(chosen)?;
        instability(&tuning).map_or(Ok(tuning), Err)
    }

    pub(super) fn adopt_gains(&mut self, chosen: ChosenGains, tuning: &Tuning) {
        let before = std::mem::replace(&mut self.plan.loaded.settings.bench.control.gains, chosen);
        for change in gain_changes(before, chosen) {
            self.state.broadcaster.announce("gains_changed", &change);
        }
        self.state.setup().gains = tuning.into();
    }

    pub(super) fn show_gains(&self) {
        if let Ok(tuning) = self.tuning(self.chosen_gains()) {
            self.state.setup().gains = (&tuning).into();
        }
    }

    fn with_choice(&self, choice: &GainsChoice) -> ChosenGains {
        let mut kept = if choice.designed { ChosenGains::default() } else { self.chosen_gains() };
        for name in &choice.redesign {
            match name {
                LoopName::Lqr => kept.lqr = None,
                LoopName::PositionPid => kept.position_pid = None,
                LoopName::TensionPid => kept.tension_pid = None,
            }
        }
        choice.gains.over(kept)
    }

    fn tuning(&self, chosen: ChosenGains) -> Result<Tuning, Problem> {
        let designer = Designer {
            bench: &self.plan.settings().bench,
            bus_period_s: self.plan.conditions.bus_period_s,
            mean_motion_rad_s: self
                .steering
                .as_ref()
                .map_or(0.0, |steering| steering.planner.mean_motion_rad_s()),
        };
        Tuning::of(&designer, chosen, [self.length_m(); 2])
    }
}

/// The first unstable loop's problem, with its key spelled as in an API request.
fn instability(tuning: &Tuning) -> Option<Problem> {
    let problem = tuning.loops.iter().find_map(|report| report.refusal.clone())?;
    Some(Problem { key: problem.key.trim_start_matches("control.").to_owned(), ..problem })
}

impl From<&Tuning> for GainsInUse {
    fn from(tuning: &Tuning) -> Self {
        let mut in_use = Self::default();
        for report in &tuning.loops {
            match (&report.gains, report.length_m) {
                (LoopGains::Lqr { weights, .. }, _) => in_use.lqr = *weights,
                (LoopGains::Pid(pid), None) => in_use.position_pid = *pid,
                (LoopGains::Pid(pid), Some(_)) => in_use.tension_pid = Some(*pid),
            }
            in_use.chosen.extend((!report.designed).then(|| report.key.trim_start_matches("control.")));
        }
        in_use.chosen.dedup();
        in_use
    }
}
