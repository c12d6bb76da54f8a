//! The director that stands for the operator on the cycle's thread.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;

use crate::controller::scenario::{ARM_WITHIN_S, Cues, Director, Flow};
use crate::signals::{Blocker, Request, State, Tick};

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Never arms.
    Watching,
    AwaitingSensors,
    Armed,
    NeverArmed(Blocker),
}

pub struct Operator {
    pub stage: Stage,
    since_s: Option<f64>,
    inbox: rtrb::Consumer<Cues>,
    taken_at: Arc<AtomicU64>,
}

/// The keeper's end.
pub struct Mailbox {
    outbox: rtrb::Producer<Cues>,
    taken_at: Arc<AtomicU64>,
}

impl Operator {
    /// `opening` is for the first cycles, one request each.
    pub fn new(stage: Stage, opening: Vec<Request>) -> (Self, Mailbox) {
        let (outbox, inbox) = rtrb::RingBuffer::new(opening.len() + 4);
        let taken_at = Arc::new(AtomicU64::new(0));
        let mut mailbox = Mailbox { outbox, taken_at: taken_at.clone() };
        for request in opening {
            mailbox.post(Cues { requests: [request].into_iter().collect(), ..Cues::default() });
        }
        (Self { stage, since_s: None, inbox, taken_at }, mailbox)
    }

    fn relay(&mut self, last: &Tick, cues: &mut Cues) {
        if !self.inbox.is_empty() {
            self.taken_at.store(last.index + 1, SeqCst);
        }
        if let Ok(posted) = self.inbox.pop() {
            cues.requests.extend(posted.requests);
            cues.injections = posted.injections;
        }
    }
}

impl Director for Operator {
    fn direct(&mut self, clock_s: f64, last: &Tick, cues: &mut Cues) -> Flow {
        // An idle twin drifts as a real floater does.
        cues.release = self.since_s.is_none();
        let waited_s = clock_s - *self.since_s.get_or_insert(clock_s);
        let is_opening = waited_s == 0.0 || !self.inbox.is_empty();
        self.relay(last, cues);
        match (self.stage, last.status.blocker) {
            (Stage::Watching, _) => {}
            (Stage::Armed, _) if last.status.state.is_live() => {}
            (Stage::AwaitingSensors, _) if last.status.state == State::Faulted => return Flow::Done,
            (Stage::AwaitingSensors, None) if !is_opening => {
                cues.requests.extend([Request::Arm, Request::Start]);
                self.stage = Stage::Armed;
            }
            (Stage::AwaitingSensors, Some(blocker)) if waited_s > ARM_WITHIN_S => {
                self.stage = Stage::NeverArmed(blocker);
                return Flow::Done;
            }
            (Stage::AwaitingSensors, _) => {}
            // The bench stopped being ready just as it was asked to arm.
            (Stage::Armed, Some(_)) if last.status.state == State::Idle => {
                self.stage = Stage::AwaitingSensors
            }
            (Stage::Armed | Stage::NeverArmed(_), _) => return Flow::Done,
        }
        Flow::Continue
    }
}

impl Mailbox {
    /// All of `cues` go into one cycle. Returns whether there was room.
    pub fn post(&mut self, cues: Cues) -> bool {
        self.outbox.push(cues).is_ok()
    }

    /// Whether everything that was posted went into a cycle before the one with this index.
    pub fn is_answered_by(&self, index: u64) -> bool {
        self.outbox.slots() == self.outbox.buffer().capacity() && index > self.taken_at.load(SeqCst)
    }
}
