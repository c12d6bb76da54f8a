//! The loop's own failures, provoked with test doubles around a real twin and a real cycle.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::controller::cycle::Cycle;
use crate::controller::scenario::{Cues, Director, Flow};
use crate::plants::Clock;
use crate::plants::twin::Twin;
use crate::settings::{Bench, Start};
use crate::signals::*;

type Mischief = Box<dyn FnOnce() + Send>;

/// What the bench was told, shared with the test.
#[derive(Default)]
struct Drives {
    levelled_by_failsafe: AtomicBool,
    settled: AtomicBool,
    last_command: Mutex<Command>,
}

impl Failsafe for Drives {
    fn level(&self) -> Result<(), String> {
        self.levelled_by_failsafe.store(true, SeqCst);
        Ok(())
    }
}

struct Watched {
    twin: Twin,
    drives: Arc<Drives>,
}

impl Plant for Watched {
    fn sense(&mut self, clock_s: f64, readings: &mut Readings) {
        self.twin.sense(clock_s, readings);
    }

    fn actuate(&mut self, command: &Command) {
        if command.legs != Motion::Idle {
            *self.drives.last_command.lock().unwrap() = *command;
        }
        self.twin.actuate(command);
    }

    fn equipment(&self) -> Equipment {
        Equipment::FULL
    }

    fn failsafe(&self) -> Option<Arc<dyn Failsafe>> {
        Some(self.drives.clone())
    }

    fn settle(&mut self) -> Result<(), String> {
        self.drives.settled.store(true, SeqCst);
        Ok(())
    }
}

/// Arms, makes mischief once it is armed, and then carries on until something stops the bench.
struct Saboteur {
    mischief: Option<Mischief>,
}

impl Director for Saboteur {
    fn direct(&mut self, _: f64, last: &Tick, cues: &mut Cues) -> Flow {
        match last.status.state {
            State::Idle if self.mischief.is_some() => {
                cues.requests.extend([Request::Gains(Gains::default()), Request::Arm]);
            }
            State::Armed | State::Running => self.mischief.take().into_iter().for_each(|mischief| mischief()),
            State::Stopping => {}
            State::Idle | State::Faulted => return Flow::Done,
        }
        Flow::Continue
    }
}

impl Consumer for Vec<Entry> {
    fn consume(&mut self, entry: &Entry, _: Option<Lap>) {
        self.push(entry.clone());
    }
}

/// Calls its closure on the first entry that shows the bench armed.
struct OnceArmed(Option<Mischief>);

impl Consumer for OnceArmed {
    fn consume(&mut self, entry: &Entry, _: Option<Lap>) {
        if matches!(entry, Entry::Tick(tick) if tick.status.state.is_live()) {
            self.0.take().into_iter().for_each(|mischief| mischief());
        }
    }
}

struct Outcome {
    finished: Finished<Watched, Saboteur>,
    drives: Arc<Drives>,
    entries: Vec<Entry>,
}

impl Outcome {
    fn recorded(&self, wanted: Fault) -> bool {
        (self.entries.iter())
            .any(|entry| matches!(entry, Entry::Event { event: Event::FaultRaised { fault, .. }, .. } if *fault == wanted))
    }

    fn assert_stopped_by_the_cycle(&self) {
        assert!(self.finished.rig.is_some() && !self.finished.status.state.is_live());
        assert!(self.drives.settled.load(SeqCst) && !self.drives.levelled_by_failsafe.load(SeqCst));
        assert_eq!(self.drives.last_command.lock().unwrap().legs, Motion::MoveTo(Tilt::LEVEL));
    }

    fn assert_stopped_by_the_failsafe(&self, fault: Fault) {
        assert!(self.finished.rig.is_none() && self.finished.status.faults.contains(fault));
        assert!(self.drives.levelled_by_failsafe.load(SeqCst));
        assert!(self.recorded(fault));
    }
}

fn run(interrupts: &Interrupts, in_director: Mischief, in_consumer: Mischief) -> Outcome {
    run_on(Arc::default(), interrupts, in_director, in_consumer)
}

fn run_on(
    drives: Arc<Drives>,
    interrupts: &Interrupts,
    in_director: Mischief,
    in_consumer: Mischief,
) -> Outcome {
    let mut bench = Bench::reference();
    // Slow enough that a busy machine misses no cycles.
    bench.timing.rate_hz = 20.0;
    let rig = Rig {
        plant: Box::new(Watched {
            twin: Twin::new(&bench, &Start::default(), 1).unwrap(),
            drives: drives.clone(),
        }),
        cycle: Cycle::new(&bench, Equipment::FULL, Default::default()),
        director: Saboteur { mischief: Some(in_director) },
    };
    let mut entries = Vec::new();
    let consumers: &mut [&mut dyn Consumer] = &mut [&mut OnceArmed(Some(in_consumer)), &mut entries];
    let finished = run_in_real_time(rig, Clock::start(), &bench.timing, interrupts, consumers).unwrap();
    Outcome { finished, drives, entries }
}

fn nothing() -> Mischief {
    Box::new(|| {})
}

#[test]
fn a_panic_on_the_cycles_thread_goes_through_the_failsafe() {
    run(&Interrupts::default(), Box::new(|| panic!("on purpose")), nothing())
        .assert_stopped_by_the_failsafe(Fault::InternalError);
}

#[test]
fn a_hang_of_the_cycles_thread_goes_through_the_failsafe() {
    let (_release, held) = mpsc::channel::<()>();
    run(&Interrupts::default(), Box::new(move || held.recv().unwrap_or(())), nothing())
        .assert_stopped_by_the_failsafe(Fault::LoopHung);
}

#[test]
fn a_panic_in_one_consumer_stops_the_bench_and_the_others_record_it() {
    let outcome = run(&Interrupts::default(), nothing(), Box::new(|| panic!("on purpose")));
    outcome.assert_stopped_by_the_cycle();
    assert!(outcome.recorded(Fault::InternalError));
}

#[test]
fn a_panic_on_any_other_thread_stops_the_bench() {
    let interrupts = Interrupts::default();
    let hooked = interrupts.clone();
    let panic_elsewhere = Box::new(move || {
        guard::watch_panics(hooked);
        thread::spawn(|| panic!("on purpose")).join().unwrap_err();
    });
    let outcome = run(&interrupts, nothing(), panic_elsewhere);
    outcome.assert_stopped_by_the_cycle();
    assert!(outcome.recorded(Fault::InternalError));
}

#[test]
fn a_stuck_recorder_does_not_delay_the_stop() {
    let (interrupts, drives) = (Interrupts::default(), Arc::<Drives>::default());
    let (stopper, watched) = (interrupts.clone(), drives.clone());
    let stick_until_settled = Box::new(move || {
        stopper.request_stop();
        while !watched.settled.load(SeqCst) {
            thread::sleep(Duration::from_millis(5));
        }
    });
    let outcome = run_on(drives, &interrupts, nothing(), stick_until_settled);
    outcome.assert_stopped_by_the_cycle();
    assert!(outcome.finished.interrupted);
}

fn tick_at(index: u64) -> Entry {
    Entry::Tick(Tick { index, clock_s: index as f64, ..Tick::default() })
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    /// `true` is a write, and `false` is a reader who catches up.
    #[test]
    fn a_feed_delivers_or_counts_every_entry_in_order(
        capacity in 2..8_usize,
        moves in prop::collection::vec(prop::bool::weighted(0.85), 0..100),
    ) {
        let (mut feed, mut outlet) = feed(capacity);
        let (mut written, mut read) = (0, Vec::new());
        for is_write in moves.into_iter().chain([false]) {
            if is_write {
                feed.consume(&tick_at(written), None);
                written += 1;
            } else {
                outlet.pour_into(&mut read, || true);
            }
        }
        let mut next = 0;
        for entry in read.into_iter().chain(feed.loss()) {
            match entry {
                Entry::Dropped { clock_s, count } => {
                    prop_assert_eq!(clock_s, next as f64);
                    next += count;
                }
                entry => {
                    prop_assert!(matches!(entry, Entry::Tick(tick) if tick.index == next));
                    next += 1;
                }
            }
        }
        prop_assert_eq!(next, written);
    }
}

#[test]
fn a_late_wake_skips_slots_instead_of_making_them_up() {
    let clock = Clock::start();
    let mut metronome = metronome::Metronome::start(clock, 1000.0, 0.0);
    let first = metronome.wait();
    thread::sleep(Duration::from_millis(20));
    let (late, next) = (metronome.wait(), metronome.wait());
    assert!(late.slot >= first.slot + 20 && late.lateness_s >= 0.019);
    assert!(next.slot > late.slot && next.woke_s >= (late.slot + 1) as f64 / 1000.0);
}

#[test]
fn percentiles_are_those_of_the_laps() {
    let mut stopwatch = Stopwatch::default();
    for microseconds in 1..=1000 {
        stopwatch
            .record(&Tick::default(), Lap { lateness_s: f64::from(microseconds) * 1e-6, compute_s: 0.0 });
    }
    let lateness = stopwatch.timing().lateness_us;
    for (found, exact) in
        [(lateness.p50, 500.0), (lateness.p99, 990.0), (lateness.p999, 999.0), (lateness.max, 1000.0)]
    {
        assert!((found / exact - 1.0).abs() < 1.5e-3, "{found} for {exact}");
    }
}
