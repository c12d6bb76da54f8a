//! The two channels from the cycle to an external law: a blocking one for lockstep, and a wait-free one for
//! real time.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use rustix::event::{EventfdFlags, eventfd};
use triple_buffer::{Input, Output, triple_buffer};

use super::conversation::{Conversation, Patience};
use crate::plants::hardware::locked;
use crate::session::runtime::{Answer, LawChannel, LawReport};
use crate::signals::Observation;

/// A shared conversation. The session keeps a handle, so that it can end the law while the engine still has
/// the task.
pub type SharedConversation = Arc<Mutex<Option<Conversation>>>;

/// The blocking channel, for lockstep, where the session and the cycle share one thread.
pub struct Waiting {
    pub conversation: SharedConversation,
    pub patience: Patience,
}

impl LawChannel for Waiting {
    fn send(&mut self, observation: &Observation) {
        locked(&self.conversation).iter_mut().for_each(|conversation| conversation.send(observation));
    }

    fn latest(&mut self, _: f64) -> LawReport {
        let mut conversation = locked(&self.conversation);
        let Some(conversation) = conversation.as_mut() else { return LawReport::default() };
        conversation.await_answer(&self.patience);
        // A lockstep run must be reproducible, so no wall-clock time may enter it.
        let answer = conversation.report.answer.map(|answer| Answer { round_trip_s: None, ..answer });
        LawReport { answer, ..conversation.report }
    }
}

/// The wait-free channel, for real time. It holds the cycle's ends of two latest-value cells, and a [`Relay`]
/// holds the other ends.
pub struct WaitFree {
    observations: Input<Observation>,
    reports: Output<LawReport>,
    wakeup: Arc<RelayWakeup>,
}

impl LawChannel for WaitFree {
    fn send(&mut self, observation: &Observation) {
        self.observations.write(*observation);
        self.wakeup.notify();
    }

    fn latest(&mut self, _: f64) -> LawReport {
        *self.reports.read()
    }
}

struct RelayWakeup {
    /// A non-blocking eventfd.
    event: OwnedFd,
    is_closed: AtomicBool,
}

impl RelayWakeup {
    fn notify(&self) {
        let _ = rustix::io::write(&self.event, &1_u64.to_ne_bytes());
    }

    fn clear(&self) {
        let _ = rustix::io::read(&self.event, &mut [0_u8; 8]);
    }
}

/// The thread that talks to the law in real time. Dropping it ends the thread.
pub struct Relay {
    thread: Option<JoinHandle<()>>,
    wakeup: Arc<RelayWakeup>,
}

impl Relay {
    /// Starts the thread. The law is sent an observation only once it has answered the last, so that none
    /// goes stale in a queue. After `lost_after` without an answer, a datagram is taken to be lost.
    pub fn start(conversation: SharedConversation, lost_after: Duration) -> io::Result<(Self, WaitFree)> {
        let event = eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?;
        let wakeup = Arc::new(RelayWakeup { event, is_closed: AtomicBool::new(false) });
        let (observations, mut newest) = triple_buffer(&Observation::default());
        let (mut publisher, reports) = triple_buffer(&LawReport::default());
        let channel = WaitFree { observations, reports, wakeup: wakeup.clone() };
        let woken = wakeup.clone();
        let thread = thread::Builder::new().name("law".into()).spawn(move || {
            let mut conversation = locked(&conversation);
            let Some(conversation) = conversation.as_mut() else { return };
            while conversation.error.is_none() {
                woken.clear();
                if woken.is_closed.load(SeqCst) {
                    return;
                }
                let is_lost = |silence| conversation.transport.is_lossy() && silence >= lost_after;
                if conversation.silence().is_none_or(is_lost) && newest.update() {
                    conversation.send(newest.output_buffer());
                }
                if conversation.error.is_some() || conversation.receive() {
                    publisher.write(conversation.report);
                } else {
                    conversation.await_input(lost_after, Some(woken.event.as_fd()));
                }
            }
        })?;
        Ok((Self { thread: Some(thread), wakeup }, channel))
    }
}

impl Drop for Relay {
    fn drop(&mut self) {
        self.wakeup.is_closed.store(true, SeqCst);
        self.wakeup.notify();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

#[cfg(test)]
mod tests {
    use super::super::program::Program;
    use super::super::protocol::Codec;
    use super::*;
    use crate::settings::MessageFormat;

    #[test]
    fn the_cycle_neither_waits_nor_allocates_for_a_law_that_never_reads() {
        let program = Program::start(&["sleep".into(), "600".into()], None).unwrap();
        let conversation =
            Conversation::new(Box::new(program), Codec::new(MessageFormat::Json, Vec::new(), false), true);
        let shared = Arc::new(Mutex::new(Some(conversation)));
        let (_relay, mut channel) = Relay::start(shared, Duration::from_millis(1)).unwrap();
        let cycles = || {
            for seq in 0..10_000 {
                channel.send(&Observation { seq, ..Observation::default() });
                let report = channel.latest(0.0);
                assert!(report.answer.is_none() && report.failure.is_none());
            }
        };
        assert_eq!(allocation_counter::measure(cycles).count_total, 0);
    }
}
