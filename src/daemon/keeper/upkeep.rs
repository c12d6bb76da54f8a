//! Orders that look after the bench: reset, tare, level, notes, injected failures, another plant.

use super::session::Kind;
use super::{ANSWER_WITHIN_S, Keeper, open_plant};
use crate::controller::safety::{advice, rule};
use crate::controller::scenario::Cues;
use crate::daemon::api::{ApiError, ErrorCode, Failure};
use crate::daemon::view::View;
use crate::plants::hardware::BenchState;
use crate::session::timed_injections;
use crate::settings::{InjectedFault, Problem};
use crate::signals::{Command, Device, Fault, Motion, PlantKind, Request, Signal, Tilt};

/// Time for devices to be heard again after the loop has paused.
const RECOVER_WITHIN_S: f64 = 1.0;
const MIN_TARE_SAMPLES: usize = 3;
/// A tether that may be this near to taut is not trusted to be slack.
const SLACK_MARGIN_M: f64 = 0.002;
const LEVEL_WITHIN_DEG: f64 = 0.01;

impl Keeper {
    pub fn reset(&mut self) -> Result<(), ApiError> {
        self.require_idle()?;
        let mut parked = self.end_session().parked;
        if let Some(parked) = &mut parked {
            parked.station.plant.clear_alarms();
        }
        self.rest(parked);
        self.wait_until(RECOVER_WITHIN_S, |view| {
            view.tick.status.health.iter().flatten().all(|health| health.ok)
        });
        self.ask([Request::Reset])?;
        let latched = || self.hub.view().tick.status.faults;
        if let Some(path) = self.plan.loaded.bench_path.as_deref().filter(|_| self.is_hardware()) {
            BenchState::update(path, |state| state.faults = latched())
                .map_err(|error| ErrorCode::Refused.because(error))?;
        }
        match latched().iter().next() {
            Some(fault) => Err(ErrorCode::Refused.because(format_args!(
                "{fault} stays latched ({}). {}",
                rule(fault).clearing,
                advice(fault)
            ))),
            None => Ok(()),
        }
    }

    pub fn tare(&mut self) -> Result<(), ApiError> {
        self.require_idle()?;
        let (loads_n, row) = {
            let view = self.hub.view();
            (view.loads_n.clone(), view.tick.row)
        };
        if loads_n.len() < MIN_TARE_SAMPLES {
            return Err(ErrorCode::Refused.because("the load cell has given no readings in the last second"));
        }
        let tether = &self.plan.settings().bench.tether;
        let span_m = (row[Signal::X] - tether.anchor_m[0]).hypot(row[Signal::Y] - tether.anchor_m[1]);
        if tether.attached && span_m > self.length_m() - SLACK_MARGIN_M {
            return Err(ErrorCode::Refused
                .because("the tether may be taut; move the floater toward the anchor first"));
        }
        let zero_n = loads_n.iter().map(|sample| sample.value).sum::<f64>() / loads_n.len() as f64;
        self.ask([Request::Tare { zero_n }])?;
        self.tare_n = Some(zero_n);
        self.hub.view().setup.tare_n = zero_n;
        Ok(())
    }

    /// A safe stop ends level, but an idle table may have been left tilted, as by an emergency stop.
    pub fn level(&mut self) -> Result<(), ApiError> {
        self.require_idle()?;
        let mut parked = self.end_session().parked;
        let is_halted = self.hub.view().tick.status.faults.contains(Fault::EmergencyStop);
        let settled = parked.as_mut().filter(|_| !is_halted).map(|parked| {
            parked.station.plant.actuate(&Command { legs: Motion::MoveTo(Tilt::LEVEL), spool: Motion::Halt });
        });
        self.rest(parked);
        let is_level = |view: &View| {
            [Device::Roll, Device::Pitch]
                .iter()
                .all(|&leg| view.tick.status.health[leg as usize].is_some_and(|leg| leg.ok))
                && view.tick.row[Signal::Roll].hypot(view.tick.row[Signal::Pitch]) < LEVEL_WITHIN_DEG
        };
        match settled {
            None => {
                Err(ErrorCode::Refused
                    .because("an emergency stop is latched, so nothing moves; reset it first"))
            }
            Some(()) if self.wait_until(ANSWER_WITHIN_S, is_level) => Ok(()),
            Some(()) => {
                Err(ErrorCode::Refused
                    .because("the legs do not report that they are level; look at the table"))
            }
        }
    }

    pub fn note(&mut self, text: String) -> Result<(), ApiError> {
        if text.trim().is_empty() {
            return Err(Problem::new("text", "the note is empty", "write something").into());
        }
        let nowhere = || ErrorCode::Refused.because("nothing is being recorded; arm first");
        let attendance = &self
            .session
            .as_ref()
            .filter(|session| session.kind != Kind::Idle)
            .ok_or_else(nowhere)?
            .attendance;
        attendance.note(text.clone());
        if !self.wait_until(ANSWER_WITHIN_S, |_| !attendance.has_unwritten_notes()) {
            return Err(nowhere());
        }
        self.hub.announce("note", &text);
        Ok(())
    }

    pub fn inject(&mut self, Failure { kind, device, duration_s, amount }: Failure) -> Result<(), ApiError> {
        let fault = InjectedFault { at_s: 0.0, kind, device, duration_s, amount, expect: None };
        let timed = timed_injections(&[fault], 0.0, &self.plan.conditions)
            .map_err(|problem| Problem { key: problem.key.replace("fault[0].", ""), ..problem })?;
        self.refuse_during_scenario()?;
        self.cue(Cues {
            injections: timed.into_iter().map(|(_, injection)| injection).collect(),
            ..Cues::default()
        })
    }

    /// The new plant is opened first, so that a failure leaves the old one running.
    pub fn swap_plant(&mut self, plant: PlantKind) -> Result<(), ApiError> {
        self.require_idle()?;
        if plant == PlantKind::Hardware && self.is_hardware() {
            return Ok(());
        }
        let (plan, station) =
            open_plant(&self.config, plant).map_err(|error| ErrorCode::Refused.because(error))?;
        self.end_session();
        self.plan = plan;
        self.move_in(station);
        tracing::info!("the plant is now the {plant}");
        Ok(())
    }

    pub(super) fn is_hardware(&self) -> bool {
        self.plan.options.plant == PlantKind::Hardware
    }
}
