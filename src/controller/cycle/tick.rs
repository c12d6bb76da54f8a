//! The cycle itself: readings and requests in, a command out.

use super::arming;
use super::compensation::LegCompensation;
use super::context::TickContext;
use super::exchange::Exchange;
use super::monitors::Monitors;
use super::phase::Phase;
use super::row::{flight, row};
use crate::controller::estimation::{Estimate, Model};
use crate::controller::laws::Targets;
use crate::controller::safety::{Brake, Findings, Latch, Response, after_worst_thrust, with_thrust_ended};
use crate::settings::Bench;
use crate::signals::{
    Blocker, Command, Equipment, Event, Events, Fault, FlightSample, Gains, Mode, Observation, Readings,
    Request, Row, SafetyGains, Status, Thrust, Vec2,
};

/// The result of one tick.
#[derive(Debug)]
pub struct Output {
    pub command: Command,
    pub status: Status,
    pub row: Row,
    pub flight: FlightSample,
    /// The mean motion of the emulated orbit, or zero without orbital forces.
    pub mean_motion_rad_s: f64,
    /// The camera's parallax error: the offset from a disc to where its marker is seen.
    pub parallax_m: Vec2,
    pub events: Events,
    /// The observation for the external law, if the law is in command and one is due.
    pub observation: Option<Observation>,
}

/// The whole controller of one bench, with all its state.
#[derive(Debug)]
pub struct Cycle {
    bench: Bench,
    model: Model,
    safety: SafetyGains,
    compensation: Option<LegCompensation>,
    monitors: Monitors,
    exchange: Exchange,
    latch: Latch,
    phase: Phase,
    /// The laws' gains. Nothing else reads them.
    gains: Option<Gains>,
    last_clock_s: Option<f64>,
    zero_s: Option<f64>,
}

impl Cycle {
    /// Builds an idle cycle. `bench` fixes every fault threshold, and `safety` fixes the brake and the
    /// command delay. No request changes them afterwards.
    pub fn new(bench: &Bench, equipment: Equipment, safety: SafetyGains) -> Self {
        Self {
            bench: bench.clone(),
            model: Model::of(bench),
            safety,
            compensation: LegCompensation::of(bench),
            monitors: Monitors::new(bench, equipment),
            exchange: Exchange::new(bench),
            latch: Latch::default(),
            phase: Phase::Resting,
            gains: None,
            last_clock_s: None,
            zero_s: None,
        }
    }

    /// Runs one cycle. `actuate` gets the command as soon as it is known, before the rest of the output is
    /// worked out. It is not generic, because a second copy of this function would keep its callees from being
    /// inlined.
    pub fn tick(
        &mut self,
        clock_s: f64,
        readings: &Readings,
        requests: &[Request],
        actuate: &mut dyn FnMut(&Command),
    ) -> Output {
        let (elapsed_s, horizon_s) = match self.last_clock_s.replace(clock_s) {
            Some(last_s) => ((clock_s - last_s).max(0.0), clock_s + self.safety.command_delay_s),
            // In the first cycle no command is in transit, so there is no delay to predict across.
            None => (self.model.period_s, clock_s),
        };
        let state_before = self.phase.state(&self.latch);
        let (mut findings, mut events) = (Findings::default(), Events::new());
        let corrected = self.compensation.as_ref().map(|legs| legs.of_the_top(readings));
        let readings = corrected.as_ref().unwrap_or(readings);

        self.monitors.observe(clock_s, horizon_s, elapsed_s, readings, &self.phase, &mut findings);
        self.exchange.receive(clock_s, readings, &mut findings);
        // The level fit is slow, so it waits until the command has gone, unless an orbit may need it now.
        let needs_level = self.phase.mode() == Mode::Orbit || !requests.is_empty();
        if needs_level {
            self.monitors.estimator.fit_level();
        }
        let mut estimate = self.monitors.estimate(&self.phase, needs_level);
        // After a hang the table is levelled without braking, so the look-ahead would only add a misleading
        // second fault.
        if !requests.iter().any(|request| matches!(request, Request::Raise(Fault::LoopHung))) {
            self.supervise(clock_s, estimate.as_ref(), elapsed_s, &mut findings);
        }
        self.latch.observe(&findings, self.phase.is_supervised(), &mut events);

        for request in requests {
            self.apply_request(request, clock_s, &mut estimate, &findings, &mut events);
        }
        let (command, targets) = self.act(clock_s, elapsed_s, estimate.as_ref(), &findings, &mut events);
        let is_running = matches!(self.phase, Phase::Active(_));
        let compensated = (self.compensation.as_mut())
            .map_or(command, |legs| legs.for_the_legs(command, elapsed_s, is_running));
        actuate(&compensated);

        self.update_models(clock_s, command.thrust);
        let status = self.status(clock_s, estimate.as_ref(), &findings);
        if status.state != state_before {
            let _ = events.try_push(Event::StateChanged { from: state_before, to: status.state });
        }
        let row = row(&self.monitors, &status, &command, estimate.as_ref(), &targets);
        let flight = flight(&self.monitors, &self.model, &self.phase, &command, estimate.as_ref(), &targets);
        let observation = match (&self.phase, status.mode, &estimate) {
            (Phase::Active(active), Mode::External, Some(estimate)) => self.exchange.observe(
                (clock_s, status.t_s),
                &self.monitors,
                estimate,
                &active.spool,
                &targets,
            ),
            _ => {
                self.exchange.pause();
                None
            }
        };
        let (mean_motion_rad_s, parallax_m) =
            (self.phase.mean_motion_rad_s(), self.monitors.estimator.parallax_m);
        Output {
            command: compensated,
            status,
            row,
            flight,
            mean_motion_rad_s,
            parallax_m,
            events,
            observation,
        }
    }

    /// Does the part of the next cycle's estimation that needs no new readings, so that its command goes out
    /// sooner.
    #[inline(never)]
    fn update_models(&mut self, clock_s: f64, thrust: Thrust) {
        let (estimator, period_s) = (&mut self.monitors.estimator, self.model.period_s);
        estimator.fit_level();
        if let Some(legs) = &self.compensation {
            estimator.set_play(legs.play_m_s2());
        }
        if let Some(legs) = self.phase.commanded() {
            let next_horizon_s = clock_s + period_s + self.safety.command_delay_s;
            estimator.advance_table(legs, next_horizon_s, period_s, self.phase.mode());
        }
        self.monitors.payloads.command(thrust);
    }

    /// Looks for the faults that need the estimate.
    #[inline(always)]
    fn supervise(
        &mut self,
        clock_s: f64,
        estimate: Option<&Estimate>,
        elapsed_s: f64,
        findings: &mut Findings,
    ) {
        let Some(estimate) = estimate else { return };
        let monitors = &mut self.monitors;
        monitors.motion.watch_speed(estimate, findings);
        // Once the legs or the pose are in doubt, so are the model's predictions.
        if self.phase.is_supervised() && self.latch.response() < Some(Response::Level) {
            monitors.motion.watch_forces(estimate, monitors.trusts_load_cell, elapsed_s, findings);
            // A dock may hold the floater still against any tilt.
            if monitors.payloads.is_touching {
                monitors.pose.forget();
            } else {
                monitors.pose.follow_motion(clock_s, estimate, elapsed_s, findings);
            }
            monitors.payloads.watch_torque(elapsed_s, findings);
        }
        if let Phase::Active(active) = &self.phase {
            monitors.load.follow_pull(clock_s, estimate, self.model.mass_kg, findings);
            let brake = Brake { model: &self.model, gains: self.safety.brake };
            let commanded_m_s2 = active.limiter.tilt().acceleration_m_s2();
            let thrusters = monitors.payloads.thrusters.as_ref();
            let ended =
                thrusters.map(|model| with_thrust_ended(estimate, model, self.safety.command_delay_s));
            let estimate = ended.as_ref().unwrap_or(estimate);
            monitors.payloads.look_ahead(&brake, estimate, commanded_m_s2, findings);
            monitors.motion.look_ahead(&brake, estimate, commanded_m_s2, self.phase.mode(), findings);
            if self.phase.mode() == Mode::External {
                let worst = thrusters.map(|model| after_worst_thrust(estimate, model));
                for estimate in worst.as_ref().map_or(std::slice::from_ref(estimate), |worst| worst) {
                    monitors.external.look_ahead(&brake, estimate, commanded_m_s2, &active.spool, findings);
                }
            } else {
                monitors.external.forget();
            }
        }
    }

    #[cold]
    fn apply_request(
        &mut self,
        request: &Request,
        clock_s: f64,
        estimate: &mut Option<Estimate>,
        findings: &Findings,
        events: &mut Events,
    ) {
        let equipment = self.monitors.equipment;
        let accepted = match request {
            Request::Arm if self.phase.is_live() => true,
            Request::Arm => {
                if let Some(blocker) = self.blocker(clock_s, estimate.as_ref(), findings) {
                    let _ = events.try_push(Event::ArmRefused { blocker });
                } else {
                    self.phase = self.monitors.arm(self.model);
                    *estimate = self.monitors.estimate(&self.phase, true);
                }
                true
            }
            Request::Start => {
                (self.zero_s, self.monitors.missed_cycles) = (Some(clock_s), 0);
                true
            }
            Request::Goal(goal) => {
                arming::supports(goal, equipment, self.gains.as_ref()) && self.phase.set_goal(goal, clock_s)
            }
            Request::Spool(spool_move) => {
                equipment.spool && self.phase.move_spool(*spool_move, &self.bench.spool)
            }
            Request::Burn { delta_v_m_s, shaper } => {
                self.phase.burn((*delta_v_m_s).into(), shaper, self.monitors.payloads.thrusters)
            }
            Request::Yaw { yaw_rad } => {
                self.monitors.payloads.thrusters.is_some() && self.phase.hold_yaw(*yaw_rad)
            }
            Request::Gains(gains) => {
                self.gains = Some(gains.clone());
                self.phase.hand_over();
                true
            }
            Request::Tare { zero_n } => !self.phase.is_live() && self.monitors.tare(*zero_n),
            Request::Stop => {
                self.phase.stop(clock_s);
                true
            }
            Request::Level if self.is_halted() => false,
            Request::Level => {
                self.phase.level(self.model, self.monitors.drives.tilt(), clock_s);
                true
            }
            Request::Raise(fault) => {
                if *fault == Fault::LoadCellRestarted {
                    self.monitors.load.require_tare();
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

    fn is_halted(&self) -> bool {
        self.latch.response() == Some(Response::Halt)
    }

    /// The first reason why the bench cannot be armed, if there is one.
    fn blocker(&self, clock_s: f64, estimate: Option<&Estimate>, findings: &Findings) -> Option<Blocker> {
        arming::blocker(clock_s, &self.monitors, &self.latch, estimate, findings)
            .or(self.gains.is_none().then_some(Blocker::NoGains))
    }

    #[inline(always)]
    fn act(
        &mut self,
        clock_s: f64,
        elapsed_s: f64,
        estimate: Option<&Estimate>,
        findings: &Findings,
        events: &mut Events,
    ) -> (Command, Targets) {
        if self.is_halted() {
            self.phase = Phase::Resting;
            return (Command::HALT, Targets::default());
        }
        let context = TickContext {
            clock_s,
            elapsed_s,
            bench: &self.bench,
            model: &self.model,
            safety: &self.safety,
            estimate,
            thrusters: self.monitors.payloads.trusted_thrusters(self.latch.faults()),
            is_docked: self.monitors.payloads.is_docked() == Some(true),
            tension_n: self.monitors.load.latest_n(),
            drives: &self.monitors.drives,
            findings,
            reply: self.exchange.reply(),
        };
        self.phase.act(&context, self.gains.as_ref(), &mut self.latch, events)
    }

    fn status(&self, clock_s: f64, estimate: Option<&Estimate>, findings: &Findings) -> Status {
        let blocker = if self.phase.is_live() { None } else { self.blocker(clock_s, estimate, findings) };
        Status {
            state: self.phase.state(&self.latch),
            mode: self.phase.mode(),
            faults: self.latch.faults(),
            blocker,
            level: self.monitors.drives.is_level(clock_s),
            // Rounded to nanoseconds, so that the difference of two deadlines is on the grid again.
            t_s: self.zero_s.map(|zero_s| ((clock_s - zero_s) * 1e9).round() / 1e9),
            health: self.monitors.health(clock_s, findings),
        }
    }
}
