//! The control loop: an engine and its pacing, which last as long as the plant is open.

use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use rtrb::{Consumer, Producer, RingBuffer};
use triple_buffer::Input;

use super::ticker::Ticker;
use super::watchdog::{LoopFlags, Watchdog};
use super::{CycleTiming, Engine, Interrupts, Message, OutgoingEntry, Snapshot, SnapshotCell, scheduling};
use crate::plants::Clock;
use crate::plants::hardware::locked;
use crate::signals::{Drivers, Fault};

/// How often other threads poll the cycle's state. Waking them instead would cost the cycle a system call.
const POLL_INTERVAL: Duration = Duration::from_millis(4);
/// The queue's capacity in real time, which is two seconds at the highest loop rate.
const QUEUED_IN_REAL_TIME: usize = 2048;
/// The queue's capacity in lockstep, which is all the entries that one cycle can produce.
const QUEUED_IN_LOCKSTEP: usize = 72;

#[derive(Clone)]
pub enum Pace {
    /// A cycle runs whenever the caller waits, on the caller's thread, and the clock starts at zero. The
    /// same plant and messages give the same entries every time.
    Lockstep,
    /// Lockstep, but entries are left in the queue while the flag is set.
    #[cfg(test)]
    Stalling(Arc<std::sync::atomic::AtomicBool>),
    /// The cycle runs on a thread of its own, paced by the clock that stamps the plant's readings.
    RealTime(Clock),
}

/// The handle to a running loop. Dropping it closes the plant, unless the cycle's thread hangs. Stop the
/// bench first.
pub struct ControlLoop {
    outbox: Producer<Message>,
    sent: u64,
    observer: Arc<Mutex<Observer>>,
    watchdog: Watchdog,
    #[cfg(test)]
    pace: Pace,
    pacer: Pacer,
}

enum Pacer {
    Lockstep { runner: Box<Runner>, slot: i64 },
    RealTime { cycle: Option<JoinHandle<()>>, helpers: Vec<JoinHandle<()>> },
}

impl ControlLoop {
    /// Starts the loop. `observe` gets every entry that fits in the queue, and returns whether the recorder
    /// has failed.
    pub fn start(
        engine: Engine,
        pace: Pace,
        interrupts: &Interrupts,
        drivers: Option<Arc<dyn Drivers>>,
        observe: impl FnMut(&mut OutgoingEntry) -> bool + Send + 'static,
    ) -> io::Result<Self> {
        let flags = Arc::new(LoopFlags::default());
        let (publisher, cell) = SnapshotCell::new(engine.snapshot());
        let (outbox, inbox) = RingBuffer::new(1);
        let (queue, outputs) = RingBuffer::new(if matches!(pace, Pace::RealTime(_)) {
            QUEUED_IN_REAL_TIME
        } else {
            QUEUED_IN_LOCKSTEP
        });
        let observer = Observer { outputs, observe: Box::new(observe), flags: flags.clone() };
        let runner = Box::new(Runner { engine, inbox, queue, publisher, flags: flags.clone() });
        let watchdog = Watchdog { flags, cell, interrupts: interrupts.clone(), drivers };
        let new = |pacer| Self {
            outbox,
            sent: 0,
            observer: Arc::new(Mutex::new(observer)),
            watchdog,
            #[cfg(test)]
            pace: pace.clone(),
            pacer,
        };
        let Pace::RealTime(clock) = pace else { return Ok(new(Pacer::Lockstep { runner, slot: 0 })) };
        let mut started = new(Pacer::RealTime { cycle: None, helpers: Vec::new() });
        started.spawn(runner, clock)?;
        Ok(started)
    }

    fn spawn(&mut self, runner: Box<Runner>, clock: Clock) -> io::Result<()> {
        let Pacer::RealTime { cycle, helpers } = &mut self.pacer else { return Ok(()) };
        let named = |name: &str| thread::Builder::new().name(name.into());
        let (observer, flags, watchdog) =
            (self.observer.clone(), self.watchdog.flags.clone(), self.watchdog.clone());
        helpers.push(named("observer").spawn(move || {
            while !flags.is_closed.load(SeqCst) {
                thread::park_timeout(2 * POLL_INTERVAL);
                locked(&observer).drain();
            }
        })?);
        let (running, is_running) = mpsc::channel();
        *cycle = Some(named("cycle").spawn(move || {
            let _ = running.send(());
            runner.run_in_real_time(clock);
        })?);
        let _ = is_running.recv();
        helpers.push(named("watchdog").spawn(move || watchdog.run())?);
        Ok(())
    }

    pub fn cell(&self) -> &SnapshotCell {
        &self.watchdog.cell
    }

    /// Waits until the engine has dealt with the message. Returns whether it was carried out.
    pub fn send(&mut self, message: Message) -> bool {
        // There is room unless the loop has broken down, since each message is waited for.
        let _ = self.outbox.push(message);
        self.sent += 1;
        let sent = self.sent;
        self.wait_until(|snapshot| snapshot.messages == sent)
            && !self.cell().read(|snapshot| snapshot.was_cancelled)
    }

    /// Waits until a snapshot meets `condition`. Returns false if the loop hangs or panics first.
    pub fn wait_until(&mut self, mut condition: impl FnMut(&Snapshot) -> bool) -> bool {
        loop {
            match self.cell().read(|snapshot| (condition(snapshot), snapshot.is_broken)) {
                (false, false) => self.let_time_pass(),
                (is_met, _) => return is_met,
            }
        }
    }

    /// Delivers every entry up to the latest snapshot, and clears the flag for a failed recorder.
    pub fn flush(&self) {
        locked(&self.observer).drain();
        self.watchdog.flags.has_recorder_failed.store(false, SeqCst);
    }

    fn let_time_pass(&mut self) {
        let Pacer::Lockstep { runner, slot } = &mut self.pacer else { return thread::sleep(POLL_INTERVAL) };
        let turn = || {
            if runner.engine.receive(|| runner.inbox.pop().ok()).is_some() {
                *slot = runner.engine.next_slot();
            }
            let started = Instant::now();
            runner
                .turn(*slot, || CycleTiming { lateness_s: 0.0, compute_s: started.elapsed().as_secs_f64() });
        };
        if catch_unwind(AssertUnwindSafe(turn)).is_err() {
            self.watchdog.give_up(Fault::InternalError);
        }
        *slot += 1;
        #[cfg(test)]
        if matches!(&self.pace, Pace::Stalling(flag) if flag.load(SeqCst)) {
            return;
        }
        locked(&self.observer).drain();
    }
}

impl Drop for ControlLoop {
    fn drop(&mut self) {
        let flags = &self.watchdog.flags;
        flags.is_closed.store(true, SeqCst);
        if let Pacer::RealTime { cycle, helpers } = &mut self.pacer {
            let is_hanging =
                self.watchdog.cell.read(|snapshot| snapshot.is_broken) && !flags.has_panicked.load(SeqCst);
            for thread in helpers.drain(..).chain(cycle.take().filter(|_| !is_hanging)) {
                thread.thread().unpark();
                let _ = thread.join();
            }
        }
    }
}

/// The engine with its queues: all that the cycle's thread owns.
struct Runner {
    engine: Engine,
    inbox: Consumer<Message>,
    queue: Producer<OutgoingEntry>,
    publisher: Input<Snapshot>,
    flags: Arc<LoopFlags>,
}

impl Runner {
    fn turn(&mut self, slot: i64, timing: impl Fn() -> CycleTiming) {
        if self.flags.has_hung.load(SeqCst) && self.flags.has_hung.swap(false, SeqCst) {
            self.engine.raise(Fault::LoopHung);
        }
        self.engine.has_recorder_failed =
            self.engine.snapshot().is_in_run && self.flags.has_recorder_failed.load(SeqCst);
        if !self.engine.skips(slot) {
            self.engine.step(slot, timing, |output| self.queue.push(output).is_ok());
            self.publisher.input_buffer_mut().copy_from(self.engine.snapshot());
            self.publisher.publish();
        }
        self.flags.turns.fetch_add(1, SeqCst);
    }

    fn run_in_real_time(mut self, clock: Clock) {
        if catch_unwind(AssertUnwindSafe(|| self.keep_time(clock))).is_err() {
            self.flags.has_panicked.store(true, SeqCst);
            // Keep the plant alive, since the watchdog needs its devices open.
            while !self.flags.is_closed.load(SeqCst) {
                thread::park();
            }
        }
    }

    // Not inlined, so that `cycle_code.ld` can name it.
    #[inline(never)]
    fn keep_time(&mut self, clock: Clock) {
        let mut ticker = Ticker::start(clock, 1.0 / POLL_INTERVAL.as_secs_f64(), 0.0);
        loop {
            if let Some(timing) = self.engine.receive(|| self.inbox.pop().ok()) {
                scheduling::apply(timing);
                ticker = Ticker::start(clock, timing.rate_hz, timing.spin_s);
            }
            let wakeup = ticker.wait();
            if self.flags.is_closed.load(SeqCst) {
                return;
            }
            self.turn(wakeup.slot, || CycleTiming {
                lateness_s: wakeup.lateness_s,
                compute_s: clock.now_s() - wakeup.woke_s,
            });
        }
    }
}

/// The reading end of the queue.
struct Observer {
    outputs: Consumer<OutgoingEntry>,
    observe: Box<dyn FnMut(&mut OutgoingEntry) -> bool + Send>,
    flags: Arc<LoopFlags>,
}

impl Observer {
    fn drain(&mut self) {
        for _ in 0..self.outputs.slots() {
            // An entry is large, so it is read in place.
            let Ok(mut chunk) = self.outputs.read_chunk(1) else { return };
            let has_failed = chunk.as_mut_slices().0.first_mut().is_some_and(&mut self.observe);
            chunk.commit_all();
            self.flags.has_recorder_failed.store(has_failed, SeqCst);
        }
    }
}
