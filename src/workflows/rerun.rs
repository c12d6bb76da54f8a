//! Repeats a recorded run on the twin, with the same requests and injected failures.

use std::path::Path;

use super::prediction::physics_of_twin;
use super::rerun_law;
use crate::controller::cycle::Cycle;
use crate::controller::scenario::Cues;
use crate::plants::twin::Twin;
use crate::plants::twin::reduced::{ANCHOR_S, History, Noise, Window};
use crate::recording::{Header, Log, Reader, RecordingError, RunClock};
use crate::session::runtime::{Engine, Instruction, Interrupts, LawPort, Message, Snapshot, Task};
use crate::settings::{Bench, Problem, Start};
use crate::signals::{
    Entry, Event, FlightColumns, Injection, LawInput, Mode, PlantKind, Readings, Request, Requests, Row,
    Signal, Stamped, Tick, Vec2,
};

/// How long the twin's sensors run before the first cycle, because real sensors are already running by then.
const WARM_UP_S: f64 = 1.0;

/// The inputs of a recorded run, which are needed to repeat it.
pub struct Recorded {
    pub header: Header,
    pub history: History,
    /// The loop's clock at time zero.
    pub zero_s: f64,
    pub warnings: Vec<String>,
    cycles: Vec<CycleInput>,
    /// The requests, each with the number of the cycle in which it arrived.
    requests: Vec<(usize, Request)>,
    injections: Vec<(usize, Injection)>,
    law_inputs: Vec<Stamped<LawInput>>,
    /// The clock and the signals at the first cycle with the bench armed.
    armed: Option<(f64, Row)>,
}

/// What the runtime gave one cycle.
struct CycleInput {
    clock_s: f64,
    recorder_failed: bool,
}

impl Recorded {
    /// Reads a recording. `progress` receives the fraction read, from 0 to 1.
    pub fn read(path: &Path, progress: &dyn Fn(f64)) -> Result<Self, RecordingError> {
        let mut reader = Reader::open(path)?;
        let header = reader.header().clone();
        let (mut history, mut run_clock) = (History::new(&header.settings.bench), RunClock::default());
        let (mut cycles, mut requests, mut injections, mut armed) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        let mut law_inputs = Vec::new();
        while let Some(entry) = reader.next_entry(progress).transpose()? {
            history.observe(&entry);
            match entry {
                Entry::Request { request, .. } => requests.push((cycles.len(), request)),
                Entry::Injection { injection, .. } => injections.push((cycles.len(), injection)),
                Entry::Tick(tick) => {
                    run_clock.observe(&tick);
                    let Tick { clock_s, readings: Readings { recorder_failed, .. }, .. } = tick;
                    law_inputs.extend(tick.readings.law.map(|value| Stamped { at_s: clock_s, value }));
                    cycles.push(CycleInput { clock_s, recorder_failed });
                    armed = armed.or(tick.status.state.is_live().then_some((clock_s, tick.row)));
                }
                Entry::Event { .. } | Entry::Dropped { .. } => {}
            }
        }
        let (zero_s, warnings) = (-run_clock.time_s(0.0), reader.condition().warnings());
        Ok(Self { header, history, zero_s, warnings, cycles, requests, injections, law_inputs, armed })
    }

    /// Whether an external law was in command.
    pub fn has_law(&self) -> bool {
        self.requests
            .iter()
            .any(|(_, request)| matches!(request, Request::Goal(goal) if goal.mode() == Mode::External))
    }

    /// Runs the recorded controller and requests in closed loop with the twin that `bench` describes, and
    /// logs `signals`. Without `law`, an external law's recorded replies are used in its place.
    pub fn rerun(
        &self,
        bench: &Bench,
        law: Option<LawPort>,
        signals: &[Signal],
        progress: &dyn Fn(f64),
    ) -> Result<Log, Problem> {
        let mut header = Header { plant: PlantKind::Twin, ..self.header.clone() };
        header.settings.bench = bench.clone();
        let twin = Twin::new(bench, &self.start(&bench.describing(&bench.as_built()?)), header.seed)?;
        let mut engine = self.engine_on(twin, law);
        let rate_hz = self.header.settings.bench.timing.rate_hz;
        let slot_of = |input: &CycleInput| (input.clock_s * rate_hz).round() as i64;
        if let Some(first) = self.cycles.first().map(slot_of).filter(|_| self.header.plant != PlantKind::Twin)
        {
            (first - (WARM_UP_S * rate_hz) as i64..first)
                .for_each(|slot| engine.step(slot, Default::default, |_| true));
        }

        let kept: Vec<_> = signals.iter().filter_map(|signal| header.signals.find(*signal)).collect();
        let (mut log, mut run_clock) = (Log::new("rerun", Some(header), &kept), RunClock::default());
        for (number, input) in self.cycles.iter().enumerate() {
            engine.receive(|| {
                Some(Message { instruction: Instruction::Cue(self.cues_of(number)), stops_seen: None })
            });
            engine.has_recorder_failed = input.recorder_failed;
            engine.step(slot_of(input), Default::default, |output| {
                match output.entry {
                    Entry::Tick(tick) => {
                        run_clock.observe(&tick).into_iter().for_each(|t_s| log.push(t_s, &tick.row))
                    }
                    Entry::Event { clock_s, event, .. } => {
                        log.warnings.extend(remark(&event, run_clock.time_s(clock_s)))
                    }
                    _ => {}
                }
                true
            });
            if number % 1000 == 0 {
                progress(number as f64 / self.cycles.len() as f64);
            }
        }
        Ok(log)
    }

    fn engine_on(&self, twin: Twin, law: Option<LawPort>) -> Engine {
        let (bench, requests) =
            (&self.header.settings.bench, self.requests.iter().map(|(_, request)| request));
        let cycle = Cycle::new(bench, self.header.equipment, self.header.safety_gains(requests));
        let law = law
            .or_else(|| self.has_law().then(|| rerun_law::recorded(&self.law_inputs, bench.timing.rate_hz)));
        let task = Task {
            cycle,
            flight_columns: FlightColumns::of(&self.header.signals),
            payload_columns: bench.payload_columns(&self.header.signals),
            timing: bench.timing.clone(),
            opening: Requests::new(),
            director: None,
            law,
        };
        let mut engine = Engine::new(Box::new(twin), &Interrupts::default(), Snapshot::default(), false);
        engine
            .receive(|| Some(Message { instruction: Instruction::Begin(Box::new(task)), stops_seen: None }));
        engine
    }

    /// The recorded requests and injections of the cycle with this number.
    fn cues_of(&self, number: usize) -> Cues {
        let mut cues = Cues::default();
        let requests = with_number(&self.requests, number).filter(|request| self.applies(request));
        requests.for_each(|request| _ = cues.requests.try_push(request.clone()));
        with_number(&self.injections, number).for_each(|injection| _ = cues.injections.try_push(*injection));
        cues.release = self.armed.is_some_and(|(armed_s, _)| self.cycles[number].clock_s >= armed_s);
        cues.clear_alarms = cues.requests.contains(&Request::Reset);
        cues
    }

    /// Whether a request applies to the twin. A hardware tare does not, because the twin's load cell has
    /// another zero.
    fn applies(&self, request: &Request) -> bool {
        self.header.plant != PlantKind::Hardware || !matches!(request, Request::Tare { .. })
    }

    /// The twin's starting state: the settings' own if the recorded run began there, or else one fitted to
    /// the recording.
    fn start(&self, built: &Bench) -> Start {
        let stated = self.header.settings.scenario.start.clone();
        let is_fresh = |row: &Row| {
            (Vec2::new(row[Signal::TrueX], row[Signal::TrueY]) - Vec2::from(stated.position_m)).norm() < 1e-4
        };
        let Some((armed_s, row)) = self.armed.filter(|(_, row)| !is_fresh(row)) else {
            return stated;
        };
        let [x_m, y_m, yaw_deg, roll_deg, pitch_deg] =
            [Signal::X, Signal::Y, Signal::Yaw, Signal::Roll, Signal::Pitch]
                .map(|signal| row.get(signal).unwrap_or(0.0));
        let physics = physics_of_twin(built);
        let from_s = armed_s + physics.lead_s();
        let fitted = Window::new(&self.history, [from_s, from_s + ANCHOR_S], &physics)
            .map(|window| window.find_launch(&physics, Noise::of(built)));
        let [x_m, y_m, vx_m_s, vy_m_s] = fitted.unwrap_or([x_m, y_m, 0.0, 0.0]);
        let position_m = Vec2::new(x_m, y_m).inf(&built.reach_m()).sup(&-built.reach_m()).into();
        Start { position_m, velocity_m_s: [vx_m_s, vy_m_s], yaw_deg, roll_deg, pitch_deg, ..Start::default() }
    }
}

fn with_number<T>(numbered: &[(usize, T)], number: usize) -> impl Iterator<Item = &T> {
    let first = numbered.partition_point(|(own, _)| *own < number);
    numbered[first..].iter().take_while(move |(own, _)| *own == number).map(|(_, item)| item)
}

/// A warning for an event that explains why the twin stopped.
fn remark(event: &Event, t_s: f64) -> Option<String> {
    match event {
        Event::FaultRaised { fault, .. } => Some(format!("it tripped {fault} at {t_s:.2} s")),
        Event::ArmRefused { blocker } => Some(format!("it refused to arm: {blocker}")),
        _ => None,
    }
}
