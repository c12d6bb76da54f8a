//! The loop on its own thread, with its consumers on a second and the caller as its watchdog.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{io, thread};

use super::consumer::Audience;
use super::engine::{Engine, Halt};
use super::metronome::Metronome;
use super::{Consumer, Feed, Finished, HANG_S, Interrupts, Lap, Rig, feed, scheduling};
use crate::controller::scenario::Director;
use crate::plants::Clock;
use crate::settings::LoopTiming;
use crate::signals::{Entry, Fault, Plant};

/// How long the disk may stall before entries are dropped.
const QUEUE_S: f64 = 2.0;
/// Room for the requests and events that come on top of the ticks.
const QUEUE_MARGIN: usize = 128;
/// How long entries may be dropped before the recorder counts as failed.
const MAX_DROPPING_S: f64 = 2.0;
/// The watchdog counts its own looks instead of time, so that it does not take a pause of the whole
/// process for a hang.
const LOOKS_TO_HANG: u32 = 10;

/// What the three threads share.
#[derive(Default)]
struct Board {
    cycles: AtomicU64,
    recorder_failed: AtomicBool,
    /// The cycle's thread has ended, or has been given up on.
    over: AtomicBool,
}

enum Report<P: ?Sized, D> {
    Started,
    /// The plant comes along after a panic too: the failsafe needs its devices open.
    Ended {
        engine: Box<Engine<P, D>>,
        panicked: bool,
        loss: Option<Box<Entry>>,
    },
}

/// Blocks until the bench has stopped. `clock` is the one that stamps the plant's readings.
/// It fails only if a thread cannot be started, and then nothing has moved.
pub fn run_in_real_time<P: Plant + ?Sized + 'static, D: Director + 'static>(
    rig: Rig<P, D>,
    clock: Clock,
    timing: &LoopTiming,
    interrupts: &Interrupts,
    consumers: &mut [&mut dyn Consumer],
) -> io::Result<Finished<P, D>> {
    let failsafe = rig.plant.failsafe();
    let board = Arc::new(Board::default());
    let (feed, mut outlet) = feed((QUEUE_S * timing.rate_hz) as usize + QUEUE_MARGIN);
    let (reporter, reports) = mpsc::channel();
    let mut audience = Audience::new(consumers, interrupts);
    let engine = Box::new(Engine::new(rig, timing.rate_hz, interrupts));
    let worker = Worker { clock, timing: timing.clone(), feed, board: board.clone() };

    let (halt, loss) = thread::scope(|scope| {
        let mut listener = Listener { audience: &mut audience, board: &board };
        thread::Builder::new().name("recorder".into()).spawn_scoped(scope, move || {
            let board = listener.board;
            outlet.pour_into(&mut listener, || board.over.load(Acquire));
        })?;
        // Not scoped: if it hangs, it is left behind.
        thread::Builder::new().name("cycle".into()).spawn(move || worker.run(engine, &reporter))?;
        let report = watch(&reports, &board);
        board.over.store(true, Release);
        io::Result::Ok(match report {
            Some(Report::Ended { engine, panicked: false, loss }) => (Halt::orderly(*engine), loss),
            Some(Report::Ended { engine: _open, loss, .. }) => {
                (Halt::breakdown(Fault::InternalError, failsafe.as_deref()), loss)
            }
            _ => (Halt::breakdown(Fault::LoopHung, failsafe.as_deref()), None),
        })
    })?;
    loss.inspect(|loss| audience.consume(loss, None));
    Ok(halt.finish(audience))
}

/// The thread's last report, or `None` if it hangs.
fn watch<P: ?Sized, D>(reports: &mpsc::Receiver<Report<P, D>>, board: &Board) -> Option<Report<P, D>> {
    let Report::Started = reports.recv().ok()? else { return None };
    let (mut cycles, mut idle_looks) = (0, 0);
    while idle_looks < LOOKS_TO_HANG {
        if let Ok(report) = reports.recv_timeout(Duration::from_secs_f64(HANG_S) / LOOKS_TO_HANG) {
            return Some(report);
        }
        let before = std::mem::replace(&mut cycles, board.cycles.load(Relaxed));
        idle_looks = if cycles == before { idle_looks + 1 } else { 0 };
    }
    None
}

/// The cycle's thread.
struct Worker {
    clock: Clock,
    timing: LoopTiming,
    feed: Feed,
    board: Arc<Board>,
}

impl Worker {
    fn run<P: Plant + ?Sized, D: Director>(
        mut self,
        mut engine: Box<Engine<P, D>>,
        reporter: &mpsc::Sender<Report<P, D>>,
    ) {
        scheduling::apply(&self.timing);
        let _ = reporter.send(Report::Started);
        let panicked = catch_unwind(AssertUnwindSafe(|| self.turn(&mut engine))).is_err();
        let _ = reporter.send(Report::Ended { engine, panicked, loss: self.feed.loss().map(Box::new) });
    }

    fn turn<P: Plant + ?Sized, D: Director>(&mut self, engine: &mut Engine<P, D>) {
        let clock = self.clock;
        let mut metronome = Metronome::start(clock, self.timing.rate_hz, self.timing.spin_s);
        while !engine.is_finished() {
            let beat = metronome.wait();
            if self.board.over.load(Relaxed) {
                return;
            }
            if !engine.skips(beat.slot) {
                let lap = || Lap { lateness_s: beat.lateness_s, compute_s: clock.now_s() - beat.woke_s };
                engine.step(beat.slot, self, lap);
                self.board.cycles.fetch_add(1, Relaxed);
            }
        }
    }
}

impl Consumer for Worker {
    fn consume(&mut self, entry: &Entry, lap: Option<Lap>) {
        self.feed.consume(entry, lap);
    }

    fn has_failed(&self) -> bool {
        self.board.recorder_failed.load(Relaxed) || self.feed.blocked_s() > MAX_DROPPING_S
    }
}

/// The recorder's thread.
struct Listener<'a, 'b> {
    audience: &'a mut Audience<'b>,
    board: &'a Board,
}

impl Consumer for Listener<'_, '_> {
    fn consume(&mut self, entry: &Entry, lap: Option<Lap>) {
        self.audience.consume(entry, lap);
        self.board.recorder_failed.store(self.audience.has_failed(), Relaxed);
    }
}
