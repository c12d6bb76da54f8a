//! The data that a run's report shows. Apart from the notes, its memory is bounded.

use super::extremes::Extremes;
use super::payload_trace::PayloadTrace;
use crate::recording::{Note, RunClock};
use crate::report::{Curve, Trail};
use crate::settings::Bench;
use crate::signals::{Entry, Event, IDEAL_POSITION, Injection, Mode, Signal, SignalTable, Tick};

/// The number of buckets at which neighbours merge.
const MAX_BUCKETS: usize = 4096;
const MAX_EVENTS: usize = 1000;

/// Consecutive cycles, of which only each signal's minimum and maximum are kept.
#[derive(Debug, Clone)]
struct Bucket {
    /// The run times of its first and last cycle.
    from_s: f64,
    to_s: f64,
    cycles: u64,
    /// Whether cycles are missing just before it or inside it.
    broken: bool,
}

impl Bucket {
    fn absorb(&mut self, later: &Self) {
        self.to_s = later.to_s;
        self.cycles += later.cycles;
        self.broken |= later.broken;
    }
}

/// A line in the report's list of events.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum ListedEvent {
    Event(Event),
    Injection(Injection),
    Mode(Mode),
    Dropped(u64),
}

/// The signals, paths and events that a report shows.
///
/// Plots start at time zero. Only a run that never got there shows what came before.
#[derive(Debug, Clone)]
pub struct Trace {
    pub(super) run_clock: RunClock,
    signals: SignalTable,
    buckets: Vec<Bucket>,
    /// One for each signal, in the table's order.
    extremes: Vec<Extremes>,
    /// The number of times that the buckets have been merged in pairs.
    halvings: u32,
    after_a_drop: bool,
    mode: Mode,
    pub(super) path: Trail,
    pub(super) target: Trail,
    /// The ideal orbital motion, and the signals that it is read from.
    pub(super) ideal: Trail,
    ideal_signals: [Option<Signal>; 2],
    pub(super) payloads: PayloadTrace,
    /// The events to list, each with its clock time.
    pub(super) events: Vec<(f64, ListedEvent)>,
    pub(super) notes: Vec<Note>,
    /// The count of events for which there was no room.
    pub(super) unlisted: u64,
}

impl Trace {
    pub fn new(bench: &Bench, signals: &SignalTable) -> Self {
        Self {
            run_clock: RunClock::default(),
            signals: signals.clone(),
            buckets: Vec::new(),
            extremes: signals.iter().map(|_| Extremes::default()).collect(),
            halvings: 0,
            after_a_drop: false,
            mode: Mode::default(),
            path: Trail::default(),
            target: Trail::default(),
            ideal: Trail::default(),
            ideal_signals: IDEAL_POSITION.map(|name| signals.find(name)),
            payloads: PayloadTrace::new(bench, signals),
            events: Vec::new(),
            notes: Vec::new(),
            unlisted: 0,
        }
    }

    pub fn observe(&mut self, entry: &Entry) {
        match *entry {
            Entry::Tick(ref tick) => self.observe_tick(tick),
            Entry::Event { clock_s, event, .. } => self.list(clock_s, ListedEvent::Event(event)),
            Entry::Injection { clock_s, injection, .. } => {
                self.list(clock_s, ListedEvent::Injection(injection))
            }
            Entry::Dropped { clock_s, count } => {
                self.after_a_drop = true;
                self.list(clock_s, ListedEvent::Dropped(count));
            }
            Entry::Request { .. } => {}
        }
    }

    pub fn note(&mut self, note: &Note) {
        self.notes.push(note.clone());
    }

    fn list(&mut self, clock_s: f64, event: ListedEvent) {
        if self.events.len() < MAX_EVENTS {
            self.events.push((clock_s, event));
        } else {
            self.unlisted += 1;
        }
    }

    fn observe_tick(&mut self, tick: &Tick) {
        let Tick { clock_s, row, status, .. } = tick;
        if !self.run_clock.has_started() && self.run_clock.observe(tick).is_some() {
            (self.buckets, self.halvings, self.path, self.target) = Default::default();
            self.extremes.fill_with(Extremes::default);
            self.payloads.view.bodies.fill_with(Trail::default);
        }
        self.payloads.observe(row);
        self.path.push([row[Signal::X], row[Signal::Y]]);
        match self.ideal_signals.map(|signal| row.get(signal?)) {
            [Some(x_m), Some(y_m)] => self.ideal.push([x_m, y_m]),
            _ => self.target.push([row[Signal::TargetX], row[Signal::TargetY]]),
        }
        if std::mem::replace(&mut self.mode, status.mode) != status.mode {
            self.list(*clock_s, ListedEvent::Mode(status.mode));
        }
        let broken = std::mem::take(&mut self.after_a_drop);
        let t_s = self.run_clock.time_s(*clock_s);
        let bucket = Bucket { from_s: t_s, to_s: t_s, cycles: 1, broken };
        let is_new = self.buckets.last().is_none_or(|last| last.cycles >= 1 << self.halvings);
        match self.buckets.last_mut() {
            Some(last) if !is_new => last.absorb(&bucket),
            _ => self.buckets.push(bucket),
        }
        let newest = self.buckets.len() - 1;
        for (extremes, signal) in self.extremes.iter_mut().zip(self.signals.iter()) {
            if is_new { extremes.begin(newest, row[signal]) } else { extremes.add(newest, row[signal]) }
        }
        if self.buckets.len() == MAX_BUCKETS {
            self.halve();
        }
    }

    fn halve(&mut self) {
        let mut buckets = std::mem::take(&mut self.buckets).into_iter();
        while let (Some(mut merged), Some(later)) = (buckets.next(), buckets.next()) {
            merged.absorb(&later);
            self.buckets.push(merged);
        }
        self.extremes.iter_mut().for_each(Extremes::halve);
        self.halvings += 1;
    }

    /// The time from the first cycle shown to the last.
    pub(super) fn span_s(&self) -> [f64; 2] {
        [0.0, self.buckets.last().map_or(0.0, |last| last.to_s)]
    }

    fn extremes_of(&self, signal: Signal) -> Option<&Extremes> {
        self.extremes.get(self.signals.iter().position(|known| known == signal)?)
    }

    /// Whether a signal has had more than one value.
    pub(super) fn varies(&self, signal: Signal) -> bool {
        self.extremes_of(signal).is_some_and(Extremes::varies)
    }

    pub(super) fn curve(&self, signal: Signal, span_s: [f64; 2]) -> Curve {
        let Some(extremes) = self.extremes_of(signal) else { return Curve::default() };
        let mut points = Vec::with_capacity(2 * self.buckets.len());
        let mut previous = f64::NAN;
        for (index, bucket) in self.buckets.iter().enumerate() {
            let [low, high] = extremes.of(index);
            let [first, second] = if previous > (low + high) / 2.0 { [high, low] } else { [low, high] };
            points.extend(bucket.broken.then_some([bucket.from_s, f64::NAN]));
            points.push([bucket.from_s, first]);
            if bucket.cycles > 1 {
                points.push([bucket.to_s, second]);
            }
            previous = second;
        }
        Curve::new(span_s, points)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_hour_fits_in_the_same_memory_and_keeps_its_one_spike() {
        let mut trace = Trace::new(&Bench::reference(), &SignalTable::default());
        for index in 0..360_000 {
            let tension_n = if index == 200_001 { 1.5 } else { 0.08 };
            trace.observe(&Entry::Tick(Tick::made_up(
                f64::from(index) / 100.0,
                &[(Signal::Tension, tension_n)],
            )));
        }
        assert!(trace.buckets.capacity() <= MAX_BUCKETS);
        assert_eq!(trace.span_s(), [0.0, 3599.99]);
        assert!(trace.varies(Signal::Tension) && !trace.varies(Signal::Length));
        assert_eq!(trace.curve(Signal::Tension, trace.span_s()).ys().filter(|y| *y == 1.5).count(), 1);
    }
}
