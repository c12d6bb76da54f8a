//! One iteration of the loop, at any pace: sense, gather requests, compute, actuate and report.

use super::{CycleTiming, Interrupts, LawPort, RunLog, Snapshot, StopCount};
use crate::controller::cycle::Cycle;
use crate::controller::scenario::{Cues, Director, Ending};
use crate::settings::LoopTiming;
use crate::signals::{
    Entry, Event, Fault, FaultSet, FlightColumns, Injection, InjectionKind, PayloadColumns, Plant, Readings,
    Request, Signal, Tick,
};

/// A loop that completes no cycle for this long is taken to hang.
pub const HANG_S: f64 = 0.5;
/// The most outside faults that are raised in one cycle. More would leave the director no room in the cycle's
/// requests.
const RAISED_PER_CYCLE: usize = 2;

/// A new cycle, with what it is to run. Each recording begins with one, so that it replays exactly.
pub struct Task {
    pub cycle: Cycle,
    pub timing: LoopTiming,
    pub flight_columns: FlightColumns,
    pub payload_columns: PayloadColumns,
    /// The cues for the next cycle. A new task holds those for its first.
    pub cues: Cues,
    /// The source of a run's requests. Without one, the task is not a run and the bench idles.
    pub director: Option<Box<dyn Director>>,
    /// The port to the external law, if the run has one.
    pub law: Option<LawPort>,
}

#[expect(clippy::large_enum_variant, reason = "a box would be freed on the cycle's thread while it is armed")]
pub enum Instruction {
    /// Begins a task, as soon as the drives are no longer commanded. Latched faults carry over.
    Begin(Box<Task>),
    /// Applies these cues, all in the same cycle.
    Cue(Cues),
}

pub struct Message {
    pub instruction: Instruction,
    /// The count of stops that the sender had seen. Any later stop cancels the message. It is `None` for a
    /// message that is safe after a stop.
    pub stops_seen: Option<StopCount>,
}

/// One entry on its way to the sinks.
pub struct OutgoingEntry {
    pub entry: Entry,
    pub timing: Option<CycleTiming>,
    pub is_in_run: bool,
}

/// An injection that the engine itself carries out.
struct TimedInjection {
    until_s: f64,
    amount: f64,
}

impl Default for TimedInjection {
    fn default() -> Self {
        Self { until_s: f64::NEG_INFINITY, amount: 0.0 }
    }
}

/// The owner of the plant and the cycle, and the only source of their state.
pub struct Engine {
    plant: Box<dyn Plant>,
    interrupts: Interrupts,
    task: Option<Box<Task>>,
    message: Option<Message>,
    state: Snapshot,
    last_slot: Option<i64>,
    /// The faults from outside the cycle that have not been raised in it yet.
    to_raise: FaultSet,
    /// Whether a stop also levels an idle table.
    levels_on_stop: bool,
    slow_loop: TimedInjection,
    recorder_failure: TimedInjection,
    /// Whether the recorder has failed. The control loop sets this before each step.
    pub has_recorder_failed: bool,
}

impl Engine {
    /// Makes an engine that does nothing until it has a task. `first` holds the latched faults and the count
    /// of stops so far.
    pub fn new(
        plant: Box<dyn Plant>,
        interrupts: &Interrupts,
        first: Snapshot,
        levels_on_stop: bool,
    ) -> Self {
        Self {
            plant,
            interrupts: interrupts.clone(),
            task: None,
            message: None,
            to_raise: first.latched,
            state: first,
            last_slot: None,
            levels_on_stop,
            slow_loop: TimedInjection::default(),
            recorder_failure: TimedInjection::default(),
            has_recorder_failed: false,
        }
    }

    pub fn snapshot(&self) -> &Snapshot {
        &self.state
    }

    #[cfg(test)]
    pub fn plant(&mut self) -> &mut dyn Plant {
        &mut *self.plant
    }

    /// Fetches a message from `next`, unless the last one is still pending. Call it between cycles. Returns
    /// the new task's timing if one begins.
    pub fn receive(&mut self, next: impl FnOnce() -> Option<Message>) -> Option<&LoopTiming> {
        // A message is large, so it is moved only when there is one.
        if self.message.is_none() {
            self.message = Some(next()?);
        }
        self.try_begin()
    }

    #[cold]
    fn try_begin(&mut self) -> Option<&LoopTiming> {
        let is_at_rest = !self.state.tick.status.state.is_live() && !self.state.is_in_run;
        let is_due =
            |message: &mut Message| is_at_rest && matches!(message.instruction, Instruction::Begin(_));
        let Message { instruction: Instruction::Begin(task), stops_seen } = self.message.take_if(is_due)?
        else {
            return None;
        };
        // A stop that came before the message was sent is no reason to end its run.
        let is_behind = stops_seen.is_some_and(|seen| seen != self.state.stops) && self.task.is_some();
        if is_behind && !self.is_cancelled(stops_seen) {
            self.message = Some(Message { instruction: Instruction::Begin(task), stops_seen });
            return None;
        }
        self.state.messages += 1;
        self.state.was_cancelled = self.is_cancelled(stops_seen);
        (!self.state.was_cancelled).then(|| self.begin(task, stops_seen))
    }

    fn is_cancelled(&self, stops_seen: Option<StopCount>) -> bool {
        stops_seen.is_some_and(|seen| self.interrupts.has_stopped_since(seen))
    }

    fn begin(&mut self, task: Box<Task>, stops_seen: Option<StopCount>) -> &LoopTiming {
        let state = &mut self.state;
        state.has_task = true;
        state.stops.all = stops_seen.map_or(state.stops.all, |seen| seen.all);
        (state.log, state.gap, state.is_in_run) =
            (RunLog::default(), Default::default(), task.director.is_some());
        (self.to_raise, self.last_slot, self.has_recorder_failed) = (state.latched, None, false);
        (self.slow_loop, self.recorder_failure) = Default::default();
        &self.task.insert(task).timing
    }

    /// The first time slot of a task that has just begun in lockstep, where only cycles advance the clock.
    pub fn next_slot(&self) -> i64 {
        let (last, rate_hz) = (&self.state.tick, self.task.as_ref().map_or(0.0, |task| task.timing.rate_hz));
        if last.clock_s > 0.0 { (last.clock_s * rate_hz).round() as i64 + 1 } else { 0 }
    }

    /// Makes the next cycle latch a fault.
    pub fn raise(&mut self, fault: Fault) {
        self.to_raise.insert(fault);
    }

    /// Whether an injected `slow_loop` skips `slot`. The injection ends at any stop, or when its gap is long
    /// enough to be a hang.
    pub fn skips(&mut self, slot: i64) -> bool {
        let Some((task, last_slot)) = self.task.as_ref().zip(self.last_slot) else { return false };
        let [clock_s, gap_s] = [slot, slot - last_slot].map(|slots| slots as f64 / task.timing.rate_hz);
        if clock_s >= self.slow_loop.until_s || gap_s >= self.slow_loop.amount {
            return false;
        }
        if gap_s >= HANG_S {
            self.raise(Fault::LoopHung);
        } else if !self.interrupts.has_stopped_since(self.state.stops) {
            return true;
        }
        self.slow_loop = TimedInjection::default();
        false
    }

    /// Runs the cycle of `slot`. `timing` is called as soon as the plant has its command. `emit` queues an
    /// entry, and returns whether there was room.
    pub fn step(
        &mut self,
        slot: i64,
        timing: impl Fn() -> CycleTiming,
        mut emit: impl FnMut(OutgoingEntry) -> bool,
    ) {
        let Some(mut task) = self.task.take() else { return };
        let clock_s = slot as f64 / task.timing.rate_hz;
        let index = self.last_slot.map_or(0, |_| self.state.tick.index + 1);
        if index == 0 {
            (self.state.tick, self.state.task_began_s) = (Tick::default(), clock_s);
        }
        let mut readings = Readings::default();
        self.sense(slot, clock_s, &mut readings);
        task.law.iter_mut().for_each(|law| law.receive(clock_s, &mut readings));
        self.gather(clock_s, task.director.as_deref_mut(), &mut task.cues);
        self.cue_plant(clock_s, &mut task.cues);

        let mut measured = None;
        let mut result = task.cycle.tick(clock_s, &readings, &task.cues.requests, &mut |command| {
            self.plant.actuate(command);
            measured = Some(timing());
        });
        task.flight_columns.write(&result.flight, &mut result.row);
        let law = task
            .law
            .as_mut()
            .map(|law| law.report(result.observation.as_ref(), &result.status, &mut result.row));
        self.state.law = law.unwrap_or_default();
        self.plant.set_mean_motion(result.mean_motion_rad_s);
        let truth = self.plant.truth();
        task.payload_columns.observe(clock_s, &readings, result.parallax_m);
        task.payload_columns.write(truth.as_ref().and_then(|truth| truth.payloads.as_ref()), &mut result.row);
        if let Some(truth) = &truth {
            result.row[Signal::TrueX] = truth.position_m.x;
            result.row[Signal::TrueY] = truth.position_m.y;
            result.row[Signal::TrueTension] = truth.tension_n;
        }

        let entry = Entry::Tick(Tick {
            index,
            clock_s,
            readings,
            command: result.command,
            status: result.status,
            row: result.row,
        });
        for request in task.cues.requests.drain(..) {
            self.report(&Entry::Request { index, clock_s, request }, None, &mut emit);
        }
        for injection in task.cues.injections.drain(..) {
            self.report(&Entry::Injection { index, clock_s, injection }, None, &mut emit);
        }
        self.report(&entry, measured, &mut emit);
        for event in result.events.drain(..) {
            self.note_device(event);
            self.report(&Entry::Event { index, clock_s, event }, None, &mut emit);
        }
        self.task = Some(task);
        if let Entry::Tick(tick) = &entry {
            self.conclude(tick);
        }
    }

    fn sense(&mut self, slot: i64, clock_s: f64, readings: &mut Readings) {
        self.plant.sense(clock_s, readings);
        let missed = self.last_slot.replace(slot).map_or(0, |last| slot - last - 1);
        readings.missed_cycles = missed.try_into().unwrap_or(u32::MAX);
        let has_lost_entries = self.state.is_in_run && self.state.log.dropped > 0;
        readings.recorder_failed =
            self.has_recorder_failed || has_lost_entries || clock_s < self.recorder_failure.until_s;
    }

    /// Collects this cycle's requests. Stops and faults come first, and a cycle with a new one takes no other
    /// new request.
    #[inline(always)]
    fn gather(&mut self, clock_s: f64, director: Option<&mut (dyn Director + 'static)>, cues: &mut Cues) {
        let is_new_stop = self.take_stops();
        let is_raising = !self.to_raise.is_empty();
        let is_emergency = self.to_raise.contains(Fault::EmergencyStop);
        if is_raising {
            self.request_raises(cues);
        }

        let Snapshot { tick: last, log, is_in_run, latched, .. } = &mut self.state;
        if *is_in_run {
            log.ending = match (is_new_stop, log.ending, director) {
                (true, ..) => Some(Ending::Stopped),
                (_, None, Some(director)) if !is_raising => director.direct(clock_s, last, cues),
                (_, ending, _) => ending,
            };
        }
        let is_armed = last.status.state.is_armed() || cues.requests.contains(&Request::Arm);
        let may_level = self.levels_on_stop && !is_emergency && !latched.contains(Fault::EmergencyStop);
        if is_armed && (is_new_stop || *is_in_run && log.ending.is_some()) {
            let _ = cues.requests.try_push(Request::Stop);
        } else if is_new_stop && may_level && !last.status.state.is_live() && last.status.level != Some(true)
        {
            cues.requests.push(Request::Level);
        } else if !is_new_stop && !is_raising && cues.requests.is_empty() && self.message.is_some() {
            self.take_cues(cues);
        }
    }

    /// Moves the first outside faults into the requests, an emergency stop before any other.
    #[cold]
    fn request_raises(&mut self, cues: &mut Cues) {
        let emergency = self.to_raise.contains(Fault::EmergencyStop).then_some(Fault::EmergencyStop);
        let others = self.to_raise.iter().filter(|fault| *fault != Fault::EmergencyStop);
        for fault in emergency.into_iter().chain(others).take(RAISED_PER_CYCLE) {
            cues.requests.push(Request::Raise(fault));
            self.to_raise.remove(fault);
        }
    }

    /// Reads the interrupts. Returns whether there is a stop that the cycle has not seen yet.
    fn take_stops(&mut self) -> bool {
        let (stops, is_exiting) = (self.interrupts.stops(), self.interrupts.stop_requested());
        self.to_raise.insert_if(stops.emergency != self.state.stops.emergency, Fault::EmergencyStop);
        self.to_raise.insert_if(self.interrupts.take_panic(), Fault::InternalError);
        let before = (self.state.stops, self.state.is_exiting);
        (self.state.stops, self.state.is_exiting) = (stops, is_exiting);
        before != (stops, is_exiting)
    }

    #[cold]
    fn take_cues(&mut self, cues: &mut Cues) {
        let is_cue = |message: &mut Message| matches!(message.instruction, Instruction::Cue(_));
        let Some(Message { instruction: Instruction::Cue(sent), stops_seen }) = self.message.take_if(is_cue)
        else {
            return;
        };
        self.state.messages += 1;
        self.state.was_cancelled = self.is_cancelled(stops_seen);
        if !self.state.was_cancelled {
            if self.state.is_in_run && sent.requests.contains(&Request::Stop) {
                self.state.log.ending.get_or_insert(Ending::Stopped);
            }
            cues.requests = sent.requests;
            cues.injections.extend(sent.injections.into_iter().take(cues.injections.remaining_capacity()));
            cues.release |= sent.release;
            cues.clear_alarms |= sent.clear_alarms;
        }
    }

    fn cue_plant(&mut self, clock_s: f64, cues: &mut Cues) {
        if std::mem::take(&mut cues.release) {
            self.plant.release();
        }
        if std::mem::take(&mut cues.clear_alarms) {
            self.plant.clear_alarms();
            self.state.injected.retain(|kind, _| kind != InjectionKind::Alarm);
            (self.slow_loop, self.recorder_failure) = Default::default();
        }
        cues.injections.iter().for_each(|injection| self.inject(clock_s, injection));
    }

    #[cold]
    fn inject(&mut self, clock_s: f64, injection: &Injection) {
        let until_s = clock_s + injection.duration_s.unwrap_or(f64::INFINITY);
        let timed = TimedInjection { until_s, amount: injection.amount };
        self.state.injected.start(*injection, until_s);
        match injection.kind {
            InjectionKind::SlowLoop => self.slow_loop = timed,
            InjectionKind::RecorderFailure => self.recorder_failure = timed,
            _ => self.plant.inject(injection),
        }
    }

    fn report(
        &mut self,
        entry: &Entry,
        timing: Option<CycleTiming>,
        emit: &mut impl FnMut(OutgoingEntry) -> bool,
    ) {
        let Snapshot { log, gap, is_in_run, .. } = &mut self.state;
        let mut push =
            |entry: &Entry| emit(OutgoingEntry { entry: entry.clone(), timing, is_in_run: *is_in_run });
        if *is_in_run {
            log.observe(entry);
            log.dropped += u64::from(!gap.offer(entry, push));
        } else {
            push(entry);
        }
    }

    fn note_device(&mut self, event: Event) {
        let devices = &mut self.state.fault_devices;
        match event {
            Event::FaultRaised { fault, device: Some(device), .. } => _ = devices.try_push((fault, device)),
            Event::FaultCleared { fault } => devices.retain(|(known, _)| *known != fault),
            _ => {}
        }
    }

    fn conclude(&mut self, tick: &Tick) {
        let state = &mut self.state;
        state.tick.copy_from(tick);
        state.latched = tick.status.faults.iter().chain(self.to_raise.iter()).collect();
        state.pose = tick.readings.pose.or(state.pose);
        state.interlocks = tick.readings.inputs.map(|inputs| inputs.value).or(state.interlocks);
        for (condition, report) in state.conditions.iter_mut().zip(tick.readings.drives) {
            *condition = report.map(|report| report.value).or(*condition);
        }
        if state.is_in_run
            && state.log.ending.is_some()
            && !tick.status.state.is_live()
            && self.to_raise.is_empty()
        {
            (state.is_in_run, self.has_recorder_failed) = (false, false);
            (self.slow_loop, self.recorder_failure) = Default::default();
        }
        state.injected.retain(|kind, until_s| match kind {
            InjectionKind::SlowLoop => tick.clock_s < self.slow_loop.until_s,
            InjectionKind::RecorderFailure => tick.clock_s < self.recorder_failure.until_s,
            _ => tick.clock_s < until_s,
        });
    }
}
