//! The loop's own failures, provoked with test doubles around a real twin and a real cycle.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::controller::cycle::Cycle;
use crate::controller::scenario::{Cues, Director, Ending};
use crate::plants::Clock;
use crate::plants::twin::Twin;
use crate::settings::{Bench, Start};
use crate::signals::*;

type Mischief = Box<dyn FnOnce() + Send>;

/// What the watchdog told the drives, in order.
#[derive(Default)]
struct Forced(Mutex<Vec<&'static str>>);

impl Forced {
    fn told(&self, what: &'static str) {
        let mut told = self.0.lock().unwrap();
        told.push(what);
        told.dedup();
    }

    fn await_orders(&self, expected: &[&str]) {
        while self.0.lock().unwrap().len() < expected.len() {
            thread::sleep(Duration::from_millis(5));
        }
        assert_eq!(*self.0.lock().unwrap(), expected);
    }
}

impl Drivers for Forced {
    fn force_level(&self) {
        self.told("level");
    }

    fn force_halt(&self) {
        self.told("halt");
    }

    fn end_override(&self) {
        self.told("end");
    }

    fn clear_alarms(&self) {}

    fn await_confirmation(&self) -> Result<(), DriveError> {
        Ok(())
    }

    fn save_positions(&self) -> Result<(), DriveError> {
        Ok(())
    }

    fn diagnose(&self, _: Device) -> Option<String> {
        None
    }

    fn bus_period_s(&self) -> f64 {
        0.0
    }
}

/// A director that arms, runs its injected misbehaviour once it is armed, and carries on until something
/// stops the bench.
struct Saboteur(Option<Mischief>);

impl Director for Saboteur {
    fn direct(&mut self, _: f64, last: &Tick, cues: &mut Cues) -> Option<Ending> {
        match last.status.state {
            State::Idle => cues.requests.extend([Request::Gains(Gains::default()), Request::Arm]),
            State::Armed | State::Running => self.0.take().into_iter().for_each(|mischief| mischief()),
            State::Stopping | State::Faulted => return Some(Ending::Faulted),
        }
        None
    }
}

/// Starts a run in real time, with one misbehaviour on the cycle's thread and one on the observer's.
fn start(
    interrupts: &Interrupts,
    in_director: Mischief,
    in_observer: Mischief,
) -> (ControlLoop, Arc<Forced>) {
    let mut bench = Bench::reference();
    // Slow enough that a busy machine misses no cycles.
    bench.timing.rate_hz = 20.0;
    let twin = Box::new(Twin::new(&bench, &Start::default(), 1).unwrap());
    let (forced, mut in_observer) = (Arc::<Forced>::default(), Some(in_observer));
    let observe = move |output: &mut OutgoingEntry| {
        let is_live = matches!(&output.entry, Entry::Tick(tick) if tick.status.state.is_live());
        in_observer.take_if(|_| is_live).into_iter().for_each(|mischief| mischief());
        false
    };
    let engine = Engine::new(twin, interrupts, Snapshot::default(), true);
    let pace = Pace::RealTime(Clock::start());
    let mut control = ControlLoop::start(engine, pace, interrupts, Some(forced.clone()), observe).unwrap();
    let task = Task {
        flight_columns: Default::default(),
        payload_columns: Default::default(),
        cycle: Cycle::new(&bench, Equipment::FULL, Default::default()),
        timing: bench.timing,
        cues: Cues::default(),
        director: Some(Box::new(Saboteur(Some(in_director)))),
        law: None,
    };
    assert!(control.send(Message { instruction: Instruction::Begin(Box::new(task)), stops_seen: None }));
    (control, forced)
}

/// The last snapshot of the run, and its faults.
fn finish(control: &mut ControlLoop) -> (Snapshot, Vec<Fault>) {
    control.wait_until(|snapshot| !snapshot.is_in_run);
    let snapshot = control.cell().get();
    let faults = snapshot.log.faults.iter().map(|logged| logged.fault).collect();
    (snapshot, faults)
}

fn nothing() -> Mischief {
    Box::new(|| {})
}

/// Blocks until the sender is dropped.
fn hang() -> (mpsc::Sender<()>, Mischief) {
    let (release, held) = mpsc::channel();
    (release, Box::new(move || held.recv().unwrap_or(())))
}

#[test]
fn a_panic_on_the_cycles_thread_has_the_watchdog_level() {
    let (mut control, forced) = start(&Interrupts::default(), Box::new(|| panic!("on purpose")), nothing());
    let (snapshot, faults) = finish(&mut control);
    assert!(snapshot.is_broken && faults == [Fault::InternalError]);
    forced.await_orders(&["level"]);
}

#[test]
fn an_emergency_stop_after_a_hang_halts_and_latches() {
    let (interrupts, (_release, hang)) = (Interrupts::default(), hang());
    let (mut control, forced) = start(&interrupts, hang, nothing());
    let (snapshot, faults) = finish(&mut control);
    assert!(snapshot.is_broken && faults == [Fault::LoopHung]);
    interrupts.set_stops(StopCount::default().after_emergency_stop());
    forced.await_orders(&["level", "halt"]);
    while !control.cell().get().latched.contains(Fault::EmergencyStop) {
        thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_thread_that_wakes_from_a_hang_faults_and_gets_its_drives_back_once_it_has_stopped() {
    let (release, hang) = hang();
    let (mut control, forced) = start(&Interrupts::default(), hang, nothing());
    forced.await_orders(&["level"]);
    drop(release);
    let (snapshot, faults) = finish(&mut control);
    assert!(faults.contains(&Fault::LoopHung));
    // On a busy machine it may wake too late for that.
    if !snapshot.is_broken {
        forced.await_orders(&["level", "end"]);
    }
}

#[test]
fn a_panic_on_any_other_thread_stops_the_bench() {
    let interrupts = Interrupts::default();
    let hooked = interrupts.clone();
    let panic_elsewhere = Box::new(move || {
        guard::watch_panics(hooked);
        thread::spawn(|| panic!("on purpose")).join().unwrap_err();
    });
    let (snapshot, faults) = finish(&mut start(&interrupts, nothing(), panic_elsewhere).0);
    assert!(faults == [Fault::InternalError] && snapshot.log.stopped_level == Some(true));
}

#[test]
fn a_stuck_observer_delays_neither_a_stop_nor_the_news_of_it() {
    let (interrupts, (release, hang)) = (Interrupts::default(), hang());
    let (mut control, _) = start(&interrupts, nothing(), hang);
    control.wait_until(|snapshot| snapshot.log.has_armed);
    interrupts.request_stop();
    let (snapshot, _) = finish(&mut control);
    drop(release);
    assert_eq!((snapshot.log.ending, snapshot.log.stopped_level), (Some(Ending::Stopped), Some(true)));
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    /// `true` is a write, and `false` is a reader who catches up.
    #[test]
    fn a_queue_delivers_or_counts_every_entry_in_order(
        capacity in 2..8_usize,
        moves in prop::collection::vec(prop::bool::weighted(0.85), 0..100),
    ) {
        let (mut queue, reader) = SinkQueue::new(capacity);
        let (mut written, mut read) = (0, Vec::new());
        for is_write in moves.into_iter().chain([false]) {
            if is_write {
                queue.consume(&Entry::Tick(Tick { index: written, clock_s: written as f64, ..Tick::default() }), None);
                written += 1;
            } else {
                read.extend(reader.try_iter());
            }
        }
        let (mut next, mut lost, dropped) = (0, 0, queue.dropped());
        for entry in read.into_iter().chain(queue.close()) {
            match entry {
                Entry::Dropped { clock_s, count } => {
                    prop_assert_eq!(clock_s, next as f64);
                    (next, lost) = (next + count, lost + count);
                }
                entry => {
                    prop_assert!(matches!(entry, Entry::Tick(tick) if tick.index == next));
                    next += 1;
                }
            }
        }
        prop_assert_eq!((next, lost), (written, dropped));
    }
}

#[test]
fn a_late_wake_skips_slots_instead_of_making_them_up() {
    let clock = Clock::start();
    let mut ticker = ticker::Ticker::start(clock, 1000.0, 0.0);
    let first = ticker.wait();
    thread::sleep(Duration::from_millis(20));
    let (late, next) = (ticker.wait(), ticker.wait());
    assert!(late.slot >= first.slot + 20 && late.lateness_s >= 0.019);
    assert!(next.slot > late.slot && next.woke_s >= (late.slot + 1) as f64 / 1000.0);
}

#[test]
fn percentiles_are_those_of_the_laps() {
    let mut stopwatch = Stopwatch::default();
    for microseconds in 1..=1000 {
        stopwatch.record(
            &Tick::default(),
            CycleTiming { lateness_s: f64::from(microseconds) * 1e-6, compute_s: 0.0 },
        );
    }
    let lateness = stopwatch.timing().lateness_us;
    for (found, exact) in
        [(lateness.p50, 500.0), (lateness.p99, 990.0), (lateness.p999, 999.0), (lateness.max, 1000.0)]
    {
        assert!((found / exact - 1.0).abs() < 1.5e-3, "{found} for {exact}");
    }
}
