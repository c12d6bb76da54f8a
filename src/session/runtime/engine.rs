//! One turn of the loop, whatever sets its pace.

use super::consumer::Audience;
use super::{Consumer, Interrupts, Lap};
use crate::controller::cycle::Cycle;
use crate::controller::scenario::{Cues, Director, Flow};
use crate::signals::{
    Entry, Failsafe, Fault, Injection, InjectionKind, Plant, Readings, Request, Signal, State, Status, Tick,
    Timing,
};

/// What a loop runs, and hands back.
pub struct Rig<P: ?Sized, D> {
    pub plant: Box<P>,
    pub cycle: Cycle,
    pub director: D,
}

pub struct Finished<P: ?Sized, D> {
    /// `None` if the cycle panicked or hung. `status` then holds the fault.
    pub rig: Option<Rig<P, D>>,
    /// At the last cycle.
    pub status: Status,
    /// From time zero.
    pub timing: Timing,
    /// Whether [`Interrupts::request_stop`] ended it.
    pub interrupted: bool,
    /// The error names the drives that did not acknowledge the stop.
    pub settled: Result<(), String>,
}

/// How a loop came to its end, with the drives told to stop.
pub(super) struct Halt<P: ?Sized, D> {
    rig: Result<Rig<P, D>, Fault>,
    interrupted: bool,
    settled: Result<(), String>,
}

impl<P: Plant + ?Sized, D> Halt<P, D> {
    pub fn orderly(engine: Engine<P, D>) -> Self {
        let Engine { mut rig, interrupted, .. } = engine;
        let settled = rig.plant.settle();
        Self { rig: Ok(rig), interrupted, settled }
    }

    pub fn breakdown(fault: Fault, failsafe: Option<&dyn Failsafe>) -> Self {
        Self { rig: Err(fault), interrupted: false, settled: failsafe.map_or(Ok(()), Failsafe::level) }
    }

    pub fn finish(self, mut audience: Audience) -> Finished<P, D> {
        let Self { rig, interrupted, settled } = self;
        let rig = rig.map_err(|fault| audience.report_breakdown(fault)).ok();
        Finished { rig, status: audience.status(), timing: audience.timing(), interrupted, settled }
    }
}

pub(super) struct Engine<P: ?Sized, D> {
    rig: Rig<P, D>,
    rate_hz: f64,
    interrupts: Interrupts,
    last: Tick,
    last_slot: Option<u64>,
    /// The director is done, or was interrupted. All that is left is to stop.
    winding_down: bool,
    interrupted: bool,
    slow_loop: Spell,
    recorder_failure: Spell,
}

/// An injection that the runtime itself carries out.
#[derive(Default)]
struct Spell {
    until_s: f64,
    amount: f64,
}

impl<P: Plant + ?Sized, D: Director> Engine<P, D> {
    pub fn new(rig: Rig<P, D>, rate_hz: f64, interrupts: &Interrupts) -> Self {
        Self {
            rig,
            rate_hz,
            interrupts: interrupts.clone(),
            last: Tick::default(),
            last_slot: None,
            winding_down: false,
            interrupted: false,
            slow_loop: Spell::default(),
            recorder_failure: Spell::default(),
        }
    }

    pub fn is_finished(&self) -> bool {
        self.winding_down && !self.last.status.state.is_live()
    }

    /// The time from the last cycle to `slot`.
    pub fn gap_s(&self, slot: u64) -> f64 {
        self.last_slot.map_or(0.0, |last| (slot - last) as f64 / self.rate_hz)
    }

    /// Whether an injected slow loop sleeps through `slot`.
    pub fn skips(&self, slot: u64) -> bool {
        (slot as f64 / self.rate_hz) < self.slow_loop.until_s
            && self.gap_s(slot) < self.slow_loop.amount
            && !self.interrupts.stop_requested()
    }

    /// Runs the cycle of `slot`. `lap` is called as soon as the plant has its command.
    pub fn step(&mut self, slot: u64, output: &mut impl Consumer, lap: impl FnOnce() -> Lap) {
        let clock_s = slot as f64 / self.rate_hz;
        let index = self.last_slot.map_or(0, |_| self.last.index + 1);
        let mut readings = Readings::default();
        self.rig.plant.sense(clock_s, &mut readings);
        let missed = self.last_slot.replace(slot).map_or(0, |last| slot - last - 1);
        readings.missed_cycles = missed.try_into().unwrap_or(u32::MAX);
        readings.recorder_failed = output.has_failed() || clock_s < self.recorder_failure.until_s;

        let mut cues = Cues::default();
        self.gather(clock_s, &mut cues);
        if cues.release {
            self.rig.plant.release();
        }
        cues.injections.iter().for_each(|injection| self.inject(clock_s, injection));
        let mut result = self.rig.cycle.tick(clock_s, &readings, &cues.requests);
        self.rig.plant.actuate(&result.command);
        let lap = lap();

        if let Some(truth) = self.rig.plant.truth() {
            result.row[Signal::TrueX] = truth.position_m.x;
            result.row[Signal::TrueY] = truth.position_m.y;
            result.row[Signal::TrueTension] = truth.tension_n;
        }
        self.last = Tick {
            index,
            clock_s,
            readings,
            command: result.command,
            status: result.status,
            row: result.row,
        };
        for request in cues.requests.drain(..) {
            output.consume(&Entry::Request { index, clock_s, request }, None);
        }
        for injection in cues.injections.drain(..) {
            output.consume(&Entry::Injection { index, clock_s, injection }, None);
        }
        output.consume(&Entry::Tick(self.last.clone()), Some(lap));
        for event in result.events.drain(..) {
            output.consume(&Entry::Event { index, clock_s, event }, None);
        }
    }

    fn gather(&mut self, clock_s: f64, cues: &mut Cues) {
        if self.interrupts.take_panic() {
            cues.requests.push(Request::Raise(Fault::InternalError));
        }
        if self.interrupts.take_emergency_stop() {
            cues.requests.push(Request::Raise(Fault::EmergencyStop));
        }
        self.interrupted |= self.interrupts.stop_requested();
        if self.interrupted || self.winding_down {
            self.winding_down = true;
            if matches!(self.last.status.state, State::Armed | State::Running) {
                cues.requests.push(Request::Stop);
            }
        } else {
            self.winding_down = self.rig.director.direct(clock_s, &self.last, cues) == Flow::Done;
        }
    }

    fn inject(&mut self, clock_s: f64, injection: &Injection) {
        let until_s = clock_s + injection.duration_s.unwrap_or(f64::INFINITY);
        let spell = Spell { until_s, amount: injection.amount };
        match injection.kind {
            InjectionKind::SlowLoop => self.slow_loop = spell,
            InjectionKind::RecorderFailure => self.recorder_failure = spell,
            _ => self.rig.plant.inject(injection),
        }
    }
}
