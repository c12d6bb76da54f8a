//! The engine's end of the link to an external law.

use std::collections::VecDeque;

use crate::signals::{
    Fault, LawInput, LinkState, LinkStatus, MAX_LOGGED, Mode, Observation, Readings, Reply, Row, Signal,
    State, Status,
};

/// A channel to an external law. Both methods run on the cycle's thread, so in real time they must not block,
/// lock or allocate.
pub trait LawChannel: Send {
    fn send(&mut self, observation: &Observation);

    /// The law's latest report, which is fetched once in each cycle. In lockstep this first waits for the
    /// answer to the last observation.
    fn latest(&mut self, clock_s: f64) -> LawReport;
}

/// The state of the link to a law: its newest answer, and what has gone wrong so far.
#[derive(Debug, Clone, Copy, Default)]
pub struct LawReport {
    /// The newest answer.
    pub answer: Option<Answer>,
    pub ignored: u32,
    pub failure: Option<Fault>,
}

/// A reply, with its logged values and its timing.
#[derive(Debug, Clone, Copy)]
pub struct Answer {
    pub reply: Reply,
    /// The logged values, in the order in which the law declared them. One that it left out is NaN.
    pub logged: [f64; MAX_LOGGED],
    /// The clock time of the observation that this answers.
    pub observed_s: f64,
    pub round_trip_s: Option<f64>,
}

/// The engine's end of the link. It delivers each reply to the cycle in which it is due, and writes the law's
/// logged values into the row.
pub struct LawPort {
    channel: Box<dyn LawChannel>,
    /// The age at which a reply is due. It is half a cycle short of the least delay, so that rounding cannot
    /// matter.
    due_after_s: f64,
    /// The answers that are not due yet. The queue never grows past its initial capacity.
    held: VecDeque<Answer>,
    newest_seq: Option<u64>,
    in_force: Option<Answer>,
    status: LinkStatus,
    /// The signals for [`LinkStatus::values`], and then those for [`Answer::logged`].
    signals: Vec<Signal>,
}

impl LawPort {
    pub fn new(channel: Box<dyn LawChannel>, delay_cycles: f64, rate_hz: f64, signals: Vec<Signal>) -> Self {
        Self {
            channel,
            due_after_s: (delay_cycles - 0.5) / rate_hz,
            held: VecDeque::with_capacity(delay_cycles as usize + 2),
            newest_seq: None,
            in_force: None,
            status: LinkStatus::default(),
            signals,
        }
    }

    /// Puts a due reply or a link failure into `readings`. Call it before the cycle.
    pub(super) fn receive(&mut self, clock_s: f64, readings: &mut Readings) {
        let LawReport { answer, ignored, failure } = self.channel.latest(clock_s);
        let is_new = |answer: &Answer| Some(answer.reply.seq) > self.newest_seq;
        if let Some(answer) = answer.filter(is_new).filter(|_| self.held.len() < self.held.capacity()) {
            self.newest_seq = Some(answer.reply.seq);
            self.held.push_back(answer);
        }
        while let Some(answer) =
            self.held.pop_front_if(|answer| clock_s - answer.observed_s > self.due_after_s)
        {
            (readings.law, self.in_force) = (Some(LawInput::Reply(answer.reply)), Some(answer));
            self.status.delay_s = Some(((clock_s - answer.observed_s) * 1e9).round() / 1e9);
            self.status.round_trip_s = answer.round_trip_s;
        }
        readings.law = failure.map(LawInput::Failed).or(readings.law);
        readings.rejected = readings.rejected.saturating_add(ignored.saturating_sub(self.status.ignored));
        self.status.ignored = ignored;
        if failure.is_some() {
            self.status.state = LinkState::Failed;
        }
    }

    /// Sends the observation, if there is one, and writes the link's signals into `row`. Call it after the
    /// cycle.
    pub(super) fn report(
        &mut self,
        observation: Option<&Observation>,
        status: &Status,
        row: &mut Row,
    ) -> LinkStatus {
        if let Some(observation) = observation {
            self.channel.send(observation);
        }
        let is_in_command = (status.state, status.mode) == (State::Running, Mode::External);
        let has_failed = self.status.state == LinkState::Failed
            || [Fault::ControllerLate, Fault::ControllerInvalid]
                .iter()
                .any(|fault| status.faults.contains(*fault));
        self.status.state = match (has_failed, is_in_command) {
            (true, _) => LinkState::Failed,
            (false, true) => LinkState::Running,
            (false, false) => LinkState::Ready,
        };
        if !is_in_command {
            (self.in_force, self.status.delay_s, self.status.round_trip_s) = (None, None, None);
        }
        let of_link = self.status.values().map(|value| value.unwrap_or(f64::NAN));
        let values = of_link.iter().chain(self.in_force.iter().flat_map(|answer| &answer.logged));
        self.signals.iter().zip(values).for_each(|(signal, value)| row[*signal] = *value);
        self.status
    }
}
