//! The production engine on a twin, stepped by hand.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

use crate::controller::cycle::Cycle;
use crate::controller::design::Designer;
use crate::controller::scenario::{Cues, Director, Ending, Sequencer};
use crate::plants::twin::Twin;
use crate::session::runtime::{Engine, Instruction, Interrupts, LawPort, Message, Snapshot, Task};
use crate::session::{Conditions, preflight};
use crate::settings;
use crate::settings::{Settings, Sources};
use crate::signals::*;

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

/// Spoils one cycle's readings, as a driver with a bug might.
pub type Tampering = Box<dyn Fn(&mut Readings) + Send>;

struct TamperedTwin {
    twin: Twin,
    next: Arc<Mutex<Option<Tampering>>>,
}

impl Plant for TamperedTwin {
    fn sense(&mut self, clock_s: f64, readings: &mut Readings) {
        self.twin.sense(clock_s, readings);
        self.next.lock().unwrap().take().inspect(|tamper| tamper(readings));
    }

    fn actuate(&mut self, command: &Command) {
        self.twin.actuate(command);
    }

    fn equipment(&self) -> Equipment {
        Equipment::FULL
    }

    fn set_mean_motion(&mut self, mean_motion_rad_s: f64) {
        self.twin.set_mean_motion(mean_motion_rad_s);
    }

    fn truth(&mut self) -> Option<Truth> {
        self.twin.truth()
    }

    fn release(&mut self) {
        self.twin.release();
    }

    fn inject(&mut self, injection: &Injection) {
        self.twin.inject(injection);
    }
}

pub struct Rig {
    pub engine: Engine,
    pub last: Tick,
    /// Made in all the engine's steps.
    pub allocations: u64,
    /// For the next cycle.
    pub tampering: Arc<Mutex<Option<Tampering>>>,
    /// Raise it to miss cycles.
    pub slot: i64,
    rate_hz: f64,
}

impl Rig {
    pub fn new(settings: &Settings, seed: u64) -> Self {
        Self::with_law(settings, seed, None)
    }

    pub fn with_law(settings: &Settings, seed: u64, law: Option<LawPort>) -> Self {
        let designer = Designer { bench: &settings.bench, bus_period_s: 0.0, mean_motion_rad_s: 0.0 };
        Self::directed(settings, seed, designer.safety_gains().unwrap(), Requests::new(), None, law)
    }

    fn directed(
        settings: &Settings,
        seed: u64,
        safety: SafetyGains,
        opening: Requests,
        director: Option<Box<dyn Director>>,
        law: Option<LawPort>,
    ) -> Self {
        let (bench, tampering) = (&settings.bench, Arc::default());
        let twin = Twin::new(bench, &settings.scenario.start, seed).unwrap();
        let plant = Box::new(TamperedTwin { twin, next: Arc::clone(&tampering) });
        let mut engine = Engine::new(plant, &Interrupts::default(), Snapshot::default(), true);
        let task = Task {
            payload_columns: settings.bench.payload_columns(&settings.signal_table(PlantKind::Twin).unwrap()),
            flight_columns: FlightColumns::of(&settings.signal_table(PlantKind::Twin).unwrap()),
            cycle: Cycle::new(bench, Equipment::FULL, safety),
            timing: bench.timing.clone(),
            cues: Cues::asking(opening),
            director,
            law,
        };
        engine
            .receive(|| Some(Message { instruction: Instruction::Begin(Box::new(task)), stops_seen: None }));
        Self {
            engine,
            last: Tick::default(),
            allocations: 0,
            tampering,
            slot: 0,
            rate_hz: bench.timing.rate_hz,
        }
    }

    pub fn clock_s(&self) -> f64 {
        self.slot as f64 / self.rate_hz
    }

    pub fn twin(&mut self) -> &mut dyn Plant {
        self.engine.plant()
    }

    pub fn truth(&mut self) -> Truth {
        self.twin().truth().unwrap()
    }

    pub fn tick(&mut self, requests: &[Request]) -> Events {
        let mut events = Events::new();
        let cue =
            || Message { instruction: Instruction::Cue(Cues::asking(requests.to_vec())), stops_seen: None };
        self.engine.receive(|| (!requests.is_empty()).then(cue));
        let step = || {
            self.engine.step(self.slot, Default::default, |output| {
                events.extend(if let Entry::Event { event, .. } = output.entry { Some(event) } else { None });
                true
            });
        };
        self.allocations += allocation_counter::measure(step).count_total;
        self.last = self.engine.snapshot().tick.clone();
        self.slot += 1;
        events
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
        let script = preflight(settings, conditions).unwrap_or_else(|problem| panic!("{problem}")).script;
        let (safety, opening) =
            (script.gains.safety, [Request::Gains(script.gains.clone())].into_iter().collect());
        let mut rig =
            Rig::directed(settings, seed, safety, opening, Some(Box::new(Sequencer::new(script))), None);
        let (mut rows, mut events) = (Vec::new(), Vec::new());
        while rig.engine.snapshot().is_in_run {
            let new_events = rig.tick(&[]);
            events.extend(new_events.into_iter().map(|event| (rig.last.row[Signal::Time], event)));
            rows.extend(rig.last.status.t_s.map(|_| rig.last.row));
        }
        Self { ending: rig.engine.snapshot().log.ending.unwrap(), rig, rows, events }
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
