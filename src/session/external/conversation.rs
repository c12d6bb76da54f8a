//! One run's messages with a law: the hello, then observations and the replies that match them.

use std::collections::VecDeque;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::error::LawError;
use super::protocol::{Codec, Decoded, Hello, is_hello_reply};
use super::transport::{Received, Transport};
use crate::session::runtime::{Answer, Interrupts, LawReport, StopCount};
use crate::signals::Observation;

/// How often a wait for the law checks for a stop request.
const LOOK_INTERVAL: Duration = Duration::from_millis(10);
/// How often the hello is repeated over UDP, where the law may not be listening yet.
const HELLO_INTERVAL: Duration = Duration::from_millis(500);

/// The timeout and the stop requests that end a wait for the law.
#[derive(Clone)]
pub struct Patience {
    pub timeout_s: f64,
    pub interrupts: Interrupts,
    pub stops_seen: StopCount,
}

impl Patience {
    fn check(&self, since: Instant) -> Result<(), LawError> {
        if self.interrupts.has_stopped_since(self.stops_seen) {
            Err(LawError::Interrupted)
        } else if since.elapsed().as_secs_f64() > self.timeout_s {
            Err(LawError::Silent(self.timeout_s))
        } else {
            Ok(())
        }
    }
}

/// An observation that is yet to be answered.
struct Sent {
    seq: u64,
    clock_s: f64,
    at: Instant,
}

pub struct Conversation {
    pub transport: Box<dyn Transport>,
    pub codec: Codec,
    pub report: LawReport,
    /// The first error, after which nothing more is sent or read.
    pub error: Option<LawError>,
    has_spool: bool,
    /// The observations that await a reply, oldest first.
    unanswered: VecDeque<Sent>,
    newest_seq: Option<u64>,
    /// When an observation was last sent or answered.
    last_progress: Instant,
}

impl Conversation {
    pub fn new(transport: Box<dyn Transport>, codec: Codec, has_spool: bool) -> Self {
        Self {
            transport,
            codec,
            report: LawReport::default(),
            error: None,
            has_spool,
            unanswered: VecDeque::new(),
            newest_seq: None,
            last_progress: Instant::now(),
        }
    }

    pub fn greet(&mut self, hello: &Hello, patience: &Patience) -> Result<(), LawError> {
        let (message, began) = (self.codec.hello(hello), Instant::now());
        let (mut sent, is_lossy) = (began, self.transport.is_lossy());
        self.transport.send(&message)?;
        loop {
            match self.transport.receive()? {
                Received::Message(reply) => return self.codec.read_hello_reply(reply, is_lossy),
                Received::Stray => self.ignore(),
                Received::Nothing => self.await_input(LOOK_INTERVAL, None),
            }
            patience.check(began)?;
            if is_lossy && sent.elapsed() > HELLO_INTERVAL {
                sent = Instant::now();
                self.transport.send(&message)?;
            }
        }
    }

    /// How long the law has left an observation unanswered, if it has.
    pub fn silence(&self) -> Option<Duration> {
        (!self.unanswered.is_empty()).then(|| self.last_progress.elapsed())
    }

    pub fn send(&mut self, observation: &Observation) {
        if self.error.is_none() {
            let Observation { seq, clock_s, .. } = *observation;
            (self.newest_seq, self.last_progress) = (Some(seq), Instant::now());
            self.unanswered.push_back(Sent { seq, clock_s, at: self.last_progress });
            self.transport
                .send(&self.codec.observation(observation))
                .unwrap_or_else(|error| self.fail(error));
        }
    }

    /// Waits until every observation has been answered.
    pub fn await_answer(&mut self, patience: &Patience) {
        while self.error.is_none() && !self.unanswered.is_empty() {
            if !self.receive() {
                self.await_input(LOOK_INTERVAL, None);
            }
            if !self.unanswered.is_empty() && self.error.is_none() {
                patience.check(self.last_progress).unwrap_or_else(|error| self.fail(error));
            }
        }
    }

    /// Reads one message and updates the report. Returns whether there was a message or an error.
    pub fn receive(&mut self) -> bool {
        self.try_receive().unwrap_or_else(|error| {
            self.fail(error);
            true
        })
    }

    /// Blocks until the transport or `other` is readable, or the time is up.
    pub fn await_input(&self, within: Duration, other: Option<BorrowedFd>) {
        let own = self.transport.as_fd();
        let mut watched = [own, other.unwrap_or(own)].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        let _ = poll(&mut watched, Timespec::try_from(within).ok().as_ref());
    }

    fn try_receive(&mut self) -> Result<bool, LawError> {
        let may_repeat_hello = self.transport.is_lossy() && self.report.answer.is_none();
        let decoded = match self.transport.receive()? {
            Received::Nothing => return Ok(false),
            Received::Message(message) if may_repeat_hello && is_hello_reply(message) => {
                return Ok(true);
            }
            Received::Message(message) => self.codec.read_reply(message)?,
            Received::Stray => {
                self.ignore();
                None
            }
        };
        decoded.map_or(Ok(()), |decoded| self.accept(decoded)).map(|()| true)
    }

    fn accept(&mut self, (reply, logged): Decoded) -> Result<(), LawError> {
        let Some(index) = self.unanswered.iter().position(|sent| sent.seq == reply.seq) else {
            if Some(reply.seq) > self.newest_seq && !self.transport.is_lossy() {
                return Err(LawError::UnknownSeq(reply.seq));
            }
            self.ignore();
            return Ok(());
        };
        if !self.has_spool && reply.spool_speed_m_s.is_some_and(|speed_m_s| speed_m_s != 0.0) {
            return Err(LawError::NoSpool);
        }
        let Sent { clock_s, at, .. } = self.unanswered[index];
        let round_trip_s = Some(at.elapsed().as_secs_f64());
        self.report.answer = Some(Answer { reply, logged, observed_s: clock_s, round_trip_s });
        self.unanswered.drain(..=index);
        self.last_progress = Instant::now();
        Ok(())
    }

    fn ignore(&mut self) {
        self.report.ignored = self.report.ignored.saturating_add(1);
    }

    fn fail(&mut self, error: LawError) {
        self.report.failure = error.fault();
        self.error = Some(error);
    }
}
