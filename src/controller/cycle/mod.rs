//! One tick: estimate, supervise, control, limit. Pure.
//!
//! The cycle reads no clock, does no I/O, takes no lock and allocates nothing, and it cannot tell
//! which plant it drives. Exact replay and seeded fault tests depend on that.

mod arming;
mod phase;
mod row;
mod senses;
mod stop;

use super::estimation::{Estimate, Model};
use super::laws::Targets;
use super::safety::{Brake, Findings, Latch, Response};
use crate::settings::Bench;
use crate::signals::{
    Command, Equipment, Event, Events, Fault, Gains, Motion, Readings, Request, Row, Status,
};
use phase::{Moment, Phase};
use senses::Senses;

#[derive(Debug)]
pub struct Output {
    pub command: Command,
    pub status: Status,
    pub row: Row,
    pub events: Events,
}

#[derive(Debug)]
pub struct Cycle {
    bench: Bench,
    model: Model,
    senses: Senses,
    latch: Latch,
    phase: Phase,
    gains: Option<Gains>,
    last_clock_s: Option<f64>,
    zero_s: Option<f64>,
    rejected_samples: u64,
    missed_cycles: u64,
}

impl Cycle {
    pub fn new(bench: &Bench, equipment: Equipment) -> Self {
        Self {
            bench: bench.clone(),
            model: Model::of(bench),
            senses: Senses::new(bench, equipment),
            latch: Latch::default(),
            phase: Phase::Resting,
            gains: None,
            last_clock_s: None,
            zero_s: None,
            rejected_samples: 0,
            missed_cycles: 0,
        }
    }

    pub fn tick(&mut self, clock_s: f64, readings: &Readings, requests: &[Request]) -> Output {
        let elapsed_s = self
            .last_clock_s
            .replace(clock_s)
            .map_or(self.model.period_s, |last_s| (clock_s - last_s).max(0.0));
        let state_before = self.phase.state(&self.latch);
        let (mut findings, mut events) = (Findings::default(), Events::new());

        let horizon_s = clock_s + self.gains.as_ref().map_or(0.0, |gains| gains.command_delay_s);
        self.senses.observe(clock_s, horizon_s, elapsed_s, readings, &self.phase, &mut findings);
        let mut estimate = self.senses.estimate(&self.phase);
        self.supervise(clock_s, estimate.as_ref(), elapsed_s, &mut findings);
        self.latch.observe(&findings, self.phase.is_live(), &mut events);
        self.rejected_samples += u64::from(readings.rejected) + u64::from(findings.rejected);
        self.missed_cycles += u64::from(readings.missed_cycles);

        for request in requests {
            self.obey(request, clock_s, &mut estimate, &findings, &mut events);
        }
        let (command, targets) = self.act(clock_s, elapsed_s, estimate.as_ref(), &findings, &mut events);

        let status = self.status(clock_s, estimate.as_ref(), &findings);
        if status.state != state_before {
            let _ = events.try_push(Event::StateChanged { from: state_before, to: status.state });
        }
        Output { command, row: self.row(&status, &command, estimate.as_ref(), &targets), status, events }
    }

    /// The faults that need the estimate.
    fn supervise(
        &mut self,
        clock_s: f64,
        estimate: Option<&Estimate>,
        elapsed_s: f64,
        findings: &mut Findings,
    ) {
        let Some(estimate) = estimate else { return };
        self.senses.motion.watch_speed(estimate, findings);
        // Once the legs or the pose are in doubt, so is everything that the model says.
        if self.phase.is_live() && self.latch.response() < Some(Response::Level) {
            self.senses.motion.watch_forces(estimate, self.senses.feels_tether, elapsed_s, findings);
        }
        if let (Phase::Active(active), Some(gains)) = (&self.phase, &self.gains) {
            self.senses.load.follow_pull(clock_s, estimate, self.model.mass_kg, findings);
            let brake = Brake { model: &self.model, gains };
            self.senses.motion.look_ahead(
                &brake,
                estimate,
                active.limiter.tilt().acceleration_m_s2(),
                findings,
            );
        }
    }

    fn obey(
        &mut self,
        request: &Request,
        clock_s: f64,
        estimate: &mut Option<Estimate>,
        findings: &Findings,
        events: &mut Events,
    ) {
        let accepted = match request {
            Request::Arm if self.phase.is_live() => true,
            Request::Arm => {
                if let Some(blocker) = self.blocker(clock_s, estimate.as_ref(), findings) {
                    let _ = events.try_push(Event::ArmRefused { blocker });
                } else {
                    self.phase = self.senses.arm(self.model);
                    *estimate = self.senses.estimate(&self.phase);
                }
                true
            }
            Request::Start => {
                (self.zero_s, self.missed_cycles) = (Some(clock_s), 0);
                true
            }
            Request::Goal(goal) => self.can_pursue(goal) && self.phase.pursue(self.model, goal, clock_s),
            Request::Spool(spool_move) => self.senses.equipment.spool && self.phase.move_spool(*spool_move),
            Request::Gains(gains) => {
                self.gains = Some(gains.clone());
                self.phase.hand_over();
                true
            }
            Request::Tare { zero_n } => !self.phase.is_live() && self.senses.tare(*zero_n),
            Request::Stop => {
                self.phase.stop(clock_s);
                true
            }
            Request::Raise(fault) => {
                if *fault == Fault::LoadCellRestarted {
                    self.senses.load.demand_tare();
                }
                self.latch.raise(*fault, events);
                true
            }
            Request::Reset if self.phase.is_live() => false,
            Request::Reset => {
                self.latch.reset(findings, events);
                true
            }
        };
        if !accepted {
            let _ = events.try_push(Event::RequestIgnored);
        }
    }

    fn act(
        &mut self,
        clock_s: f64,
        elapsed_s: f64,
        estimate: Option<&Estimate>,
        findings: &Findings,
        events: &mut Events,
    ) -> (Command, Targets) {
        if self.latch.response() == Some(Response::Halt) {
            self.phase = Phase::Resting;
            return (Command { legs: Motion::Halt, spool: Motion::Halt }, Targets::default());
        }
        let Some(gains) = &self.gains else { return Default::default() };
        let moment = Moment {
            clock_s,
            elapsed_s,
            bench: &self.bench,
            model: &self.model,
            gains,
            estimate,
            drives: &self.senses.drives,
            findings,
        };
        self.phase.act(&moment, &mut self.latch, events)
    }

    fn status(&self, clock_s: f64, estimate: Option<&Estimate>, findings: &Findings) -> Status {
        let blocker = if self.phase.is_live() { None } else { self.blocker(clock_s, estimate, findings) };
        Status {
            state: self.phase.state(&self.latch),
            mode: self.phase.mode(),
            faults: self.latch.faults(),
            blocker,
            // Rounded to nanoseconds, so that the difference of two deadlines is on the grid again.
            t_s: self.zero_s.map(|zero_s| ((clock_s - zero_s) * 1e9).round() / 1e9),
            health: self.senses.health(clock_s, findings),
        }
    }
}
