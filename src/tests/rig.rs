//! A cycle and a twin, with nothing between them.

use std::io::Write;
use std::path::Path;

use crate::controller::cycle::Cycle;
use crate::controller::design::Designer;
use crate::controller::scenario::{Cues, Director, Ending, Flow, Sequencer};
use crate::plants::twin::Twin;
use crate::session::{Conditions, preflight};
use crate::settings;
use crate::settings::{Settings, Sources};
use crate::signals::{
    Equipment, Event, Events, Fault, Plant, PlantKind, Readings, Request, Row, Signal, Tick, Truth,
};

pub const ON_THE_TWIN: Conditions = Conditions {
    plant: PlantKind::Twin,
    equipment: Equipment::FULL,
    bus_period_s: 0.0,
    allow_unstable: false,
};

/// `scenario` is a built-in name, or the text of a file.
pub fn load(scenario: &str, overrides: &[&str]) -> Settings {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(scenario.as_bytes()).unwrap();
    let path = if scenario.contains('=') { file.path() } else { Path::new(scenario) };
    let sources = Sources {
        scenario: Some(path.into()),
        overrides: overrides.iter().map(|text| text.to_string()).collect(),
        ..Sources::default()
    };
    settings::load(&sources, PlantKind::Twin).unwrap_or_else(|error| panic!("{error}")).settings
}

pub struct Rig {
    pub twin: Twin,
    pub last: Tick,
    /// Made by the cycle, in all its ticks.
    pub allocations: u64,
    cycle: Cycle,
    rate_hz: f64,
    index: u64,
}

impl Rig {
    pub fn new(settings: &Settings, seed: u64) -> Self {
        Self::on_a_bus(settings, 0.0, seed)
    }

    fn on_a_bus(settings: &Settings, bus_period_s: f64, seed: u64) -> Self {
        let designer = Designer { bench: &settings.bench, bus_period_s, mean_motion_rad_s: 0.0 };
        let twin = Twin::new(&settings.bench, &settings.scenario.start, seed).unwrap();
        let cycle = Cycle::new(&settings.bench, Equipment::FULL, designer.safety_gains().unwrap());
        Self {
            twin,
            last: Tick::default(),
            allocations: 0,
            cycle,
            rate_hz: settings.bench.timing.rate_hz,
            index: 0,
        }
    }

    pub fn clock_s(&self) -> f64 {
        self.index as f64 / self.rate_hz
    }

    pub fn truth(&mut self) -> Truth {
        self.twin.truth().unwrap()
    }

    pub fn tick(&mut self, requests: &[Request]) -> Events {
        self.tick_with(requests, |_| {})
    }

    /// `tamper` stands between the twin and the cycle.
    pub fn tick_with(&mut self, requests: &[Request], tamper: impl FnOnce(&mut Readings)) -> Events {
        let (clock_s, mut readings) = (self.clock_s(), Readings::default());
        self.twin.sense(clock_s, &mut readings);
        tamper(&mut readings);
        let mut output = None;
        self.allocations +=
            allocation_counter::measure(|| output = Some(self.cycle.tick(clock_s, &readings, requests)))
                .count_total;
        let mut output = output.unwrap();
        self.twin.actuate(&output.command);
        if let Some(truth) = self.twin.truth() {
            (output.row[Signal::TrueX], output.row[Signal::TrueY]) = (truth.position_m.x, truth.position_m.y);
            output.row[Signal::TrueTension] = truth.tension_n;
        }
        self.last = Tick {
            index: self.index,
            clock_s,
            readings,
            command: output.command,
            status: output.status,
            row: output.row,
        };
        self.index += 1;
        output.events
    }
}

/// A scenario that has been played to its end.
pub struct Run {
    pub rig: Rig,
    pub ending: Ending,
    /// From time zero.
    pub rows: Vec<Row>,
    pub events: Vec<(f64, Event)>,
}

impl Run {
    pub fn of(scenario: &str, overrides: &[&str], seed: u64) -> Self {
        Self::under(&load(scenario, overrides), &ON_THE_TWIN, seed)
    }

    pub fn under(settings: &Settings, conditions: &Conditions, seed: u64) -> Self {
        let mut sequencer = Sequencer::new(
            preflight(settings, conditions).unwrap_or_else(|problem| panic!("{problem}")).script,
        );
        let (mut rig, mut rows, mut events) =
            (Rig::on_a_bus(settings, conditions.bus_period_s, seed), Vec::new(), Vec::new());
        loop {
            let (mut cues, mut flow) = (Cues::default(), Flow::Continue);
            rig.allocations +=
                allocation_counter::measure(|| flow = sequencer.direct(rig.clock_s(), &rig.last, &mut cues))
                    .count_total;
            let new_events = rig.tick(&cues.requests);
            cues.injections.iter().for_each(|injection| rig.twin.inject(injection));
            if cues.release {
                rig.twin.release();
            }
            events.extend(new_events.into_iter().map(|event| (rig.last.row[Signal::Time], event)));
            rows.extend(rig.last.status.t_s.map(|_| rig.last.row));
            if flow == Flow::Done && !rig.last.status.state.is_live() {
                return Self { rig, ending: sequencer.ending(), rows, events };
            }
        }
    }

    pub fn faults(&self) -> Vec<(f64, Fault)> {
        let fault = |(t_s, event): &(f64, Event)| {
            if let Event::FaultRaised { fault, .. } = event { Some((*t_s, *fault)) } else { None }
        };
        self.events.iter().filter_map(fault).collect()
    }

    #[track_caller]
    pub fn completed(self) -> Self {
        assert_eq!((self.ending, self.faults()), (Ending::Completed, vec![]));
        self
    }

    pub fn values(&self, signal: Signal, from_s: f64, to_s: f64) -> impl Iterator<Item = f64> {
        self.rows
            .iter()
            .filter(move |row| (from_s..=to_s).contains(&row[Signal::Time]))
            .filter_map(move |row| row.get(signal))
    }

    /// The least and the greatest value.
    #[track_caller]
    pub fn range(&self, signal: Signal, from_s: f64, to_s: f64) -> (f64, f64) {
        let values = || self.values(signal, from_s, to_s);
        (values().reduce(f64::min).expect("no samples"), values().fold(f64::MIN, f64::max))
    }

    #[track_caller]
    pub fn assert_within(&self, signal: Signal, [from_s, to_s]: [f64; 2], [min, max]: [f64; 2]) {
        let (least, greatest) = self.range(signal, from_s, to_s);
        assert!(
            least >= min && greatest <= max,
            "{signal} spans {least} to {greatest} from {from_s} s, outside {min} to {max}"
        );
    }
}
