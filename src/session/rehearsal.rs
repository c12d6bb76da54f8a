//! Rehearsal: a trial of a scenario on the twin before it runs on a real table.

use std::sync::{Arc, Mutex};

use super::runtime::{CycleTiming, Sink};
use super::verdict::Summary;
use super::{Options, Plan, Run, RunOptions, SessionError};
use crate::plants::hardware::locked;
use crate::settings::Start;
use crate::signals::{Entry, Fault, Mode, Outcome, PlantKind, ShadowSample, Signal, Vec2};

/// The most tether-segment steps in a rehearsal. With `MAX_CYCLES`, it cuts a long one short so that it takes
/// seconds.
const MAX_SEGMENT_STEPS: f64 = 5e7;
const MAX_CYCLES: f64 = 2e5;
/// The most seeds that a short scenario is tried with, since a marginal one passes or fails depending on the
/// noise.
const MAX_SEEDS: f64 = 3.0;
/// The gap within which the floater touches a rail, and the gap beyond which it is clear of it.
const RAIL_GAPS_M: [f64; 2] = [5e-4, 5e-3];

/// How a scenario went on the twin.
#[derive(Debug, Clone, PartialEq)]
pub struct Rehearsal {
    /// What happened, as a sentence without its full stop.
    pub account: String,
    pub verdict: RehearsalVerdict,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RehearsalVerdict {
    Passed,
    /// The scenario uses an external law, which may keep state or have side effects, and so is not rehearsed.
    Skipped,
    /// An open-loop tilt without checks ran until the brake took over, as any lasting tilt must, and did no
    /// harm.
    Braked,
    /// It ended in a fault or a failed check, touched a rail, or could not be tried.
    Doubtful,
}

impl Rehearsal {
    /// Rehearses `plan`. `position_m` is where the floater is, if that is known, and `play` runs a plan.
    pub(super) fn of(
        plan: &Plan,
        position_m: Option<Vec2>,
        play: impl Fn(&Plan, RunOptions) -> Result<Run, SessionError>,
    ) -> Self {
        if plan.settings().hands_over() {
            let account =
                "a scenario with an external controller is not rehearsed; run it on the twin first".into();
            return Self { account, verdict: RehearsalVerdict::Skipped };
        }
        let once = |twin: &Plan| -> Result<Self, SessionError> {
            let reach_m = twin.settings().bench.reach_m();
            let watch = Arc::new(Mutex::new(HarmWatch { reach_m, ..HarmWatch::default() }));
            let run =
                play(twin, RunOptions { sink: Some(Box::new(watch.clone())), ..RunOptions::default() })?;
            let watch = locked(&watch);
            Ok(Self::judge(twin, &run.summary, &watch))
        };
        let attempt = || -> Result<Self, SessionError> {
            let (mut twin, seeds) = on_the_twin(plan, position_m)?;
            let mut rehearsal = once(&twin)?;
            for _ in 1..seeds {
                if rehearsal.verdict == RehearsalVerdict::Doubtful {
                    break;
                }
                twin.options.seed = twin.options.seed.wrapping_add(1);
                rehearsal = Some(once(&twin)?)
                    .filter(|next| next.verdict != RehearsalVerdict::Passed)
                    .unwrap_or(rehearsal);
            }
            Ok(rehearsal)
        };
        attempt().unwrap_or_else(|error| Self {
            account: format!("the scenario could not be rehearsed on the twin: {error}"),
            verdict: RehearsalVerdict::Doubtful,
        })
    }

    fn judge(twin: &Plan, summary: &Summary, watch: &HarmWatch) -> Self {
        let (settings, played_s) = (twin.settings(), twin.approved.script.duration_s);
        let is_cut = Some(played_s) < settings.scenario.duration_s;
        let is_looking_ahead = |name| matches!(name, Fault::RailAhead | Fault::SnapAhead | Fault::OverSpeed);
        let was_braked = watch.last_mode == Mode::Tilt
            && summary.checks.is_empty()
            && summary.outcome == Outcome::Fault
            && summary.faults.iter().all(|fault| is_looking_ahead(fault.name));
        // A scenario that expects a fault also accepts its consequences.
        let is_harm_news = summary.faults.iter().all(|fault| !fault.expected);
        let harm = match watch.rail_s {
            Some(t_s) => Some(format!("the floater reaches a rail at {t_s:.2} s")),
            None => (watch.peak_n > settings.bench.limits.tension_n)
                .then(|| format!("the tension reaches {:.2} N", watch.peak_n)),
        };
        // A failed check means nothing if the rehearsal was cut short.
        let failure = summary.message.as_deref().filter(|_| !is_cut || summary.outcome != Outcome::Fail);
        let failure = failure.map(|message| format!("the outcome is {}: {message}", summary.outcome));
        let (verdict, ending) = match (failure, harm.filter(|_| is_harm_news)) {
            (None, None) => {
                (RehearsalVerdict::Passed, if is_cut { "no fault comes" } else { "it passes" }.to_owned())
            }
            (Some(failure), None) if was_braked => {
                (RehearsalVerdict::Braked, format!("{failure}, and the brake stops the floater in time"))
            }
            (failure, harm) => {
                (RehearsalVerdict::Doubtful, Vec::from_iter(failure.into_iter().chain(harm)).join(", and "))
            }
        };
        let part = if is_cut { format!(" of the first {played_s:.0} s") } else { String::new() };
        Self {
            account: format!("in a rehearsal{part} on the twin with seed {}, {ending}", summary.seed),
            verdict,
        }
    }
}

/// The plan for the twin, and the number of seeds that fit in the budget of work.
fn on_the_twin(plan: &Plan, position_m: Option<Vec2>) -> Result<(Plan, u64), SessionError> {
    let mut loaded = plan.loaded.clone();
    let (scenario, bench) = (&mut loaded.settings.scenario, &loaded.settings.bench);
    scenario.checks.retain(|check| !check.signal.is_some_and(ShadowSample::is_signal));
    if let Some(position_m) = position_m {
        let position_m = position_m.inf(&bench.reach_m()).sup(&-bench.reach_m()).into();
        scenario.start = Start { position_m, ..Start::default() };
    }
    let segments = if bench.tether.attached { bench.twin.segments as f64 } else { 1.0 };
    let affordable_s = (MAX_SEGMENT_STEPS * bench.twin.step_s / segments).min(MAX_CYCLES * bench.period_s());
    loaded.settings.validate(PlantKind::Twin).map_err(|problem| loaded.locate(problem))?;
    let mut twin = Plan::new(loaded, Options { plant: PlantKind::Twin, real_time: false, ..plan.options })?;
    let duration_s = twin.approved.script.duration_s.min(affordable_s);
    twin.approved.script.duration_s = duration_s;
    Ok((twin, (affordable_s / duration_s).clamp(1.0, MAX_SEEDS) as u64))
}

/// Monitors the twin's true state for harm that no fault reports: rail contact and peak tension.
#[derive(Default)]
struct HarmWatch {
    reach_m: Vec2,
    /// Whether the floater has been clear of the rails yet, since it may start on one.
    has_been_clear: bool,
    rail_s: Option<f64>,
    peak_n: f64,
    /// The mode in which the bench last ran.
    last_mode: Mode,
}

impl Sink for HarmWatch {
    fn consume(&mut self, entry: &Entry, _: Option<CycleTiming>) {
        let Entry::Tick(tick) = entry else { return };
        let gap_m = (self.reach_m - Vec2::new(tick.row[Signal::TrueX], tick.row[Signal::TrueY]).abs()).min();
        self.has_been_clear |= gap_m > RAIL_GAPS_M[1];
        if self.has_been_clear && gap_m < RAIL_GAPS_M[0] {
            self.rail_s.get_or_insert(tick.status.t_s.unwrap_or(0.0));
        }
        self.peak_n = self.peak_n.max(tick.row[Signal::TrueTension]);
        if tick.status.state.is_armed() {
            self.last_mode = tick.status.mode;
        }
    }
}
