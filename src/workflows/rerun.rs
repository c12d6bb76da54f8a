//! Does to the twin what a recording says was done to its bench.

use std::path::Path;

use super::prediction::physics_of_twin;
use crate::controller::cycle::Cycle;
use crate::plants::twin::Twin;
use crate::plants::twin::reduced::{ANCHOR_S, History, Noise, Window};
use crate::recording::{Header, Log, Reader, RecordingError, RunClock};
use crate::settings::{Bench, Problem, Start};
use crate::signals::{
    Entry, Event, Injection, Plant, PlantKind, Readings, Request, Requests, Row, Signal, Tick, Vec2,
};

/// Real sensors are running before the loop is. The twin's get this long to catch up.
const WARM_UP_S: f64 = 1.0;

/// What a recording holds besides its signals.
pub struct Recorded {
    pub header: Header,
    pub history: History,
    /// The clock at time zero.
    pub zero_s: f64,
    pub warnings: Vec<String>,
    beats: Vec<Beat>,
    /// Each with the number of the beat that it came with.
    requests: Vec<(usize, Request)>,
    injections: Vec<(usize, Injection)>,
    /// At the first cycle with the bench armed.
    armed: Option<(f64, Row)>,
}

/// What the runtime gave one cycle.
struct Beat {
    clock_s: f64,
    missed_cycles: u32,
    recorder_failed: bool,
}

impl Recorded {
    /// `progress` is told how much has been read, from 0 to 1.
    pub fn read(path: &Path, progress: &dyn Fn(f64)) -> Result<Self, RecordingError> {
        let mut reader = Reader::open(path)?;
        let header = reader.header().clone();
        let (mut history, mut run_clock) = (History::new(&header.settings.bench), RunClock::default());
        let (mut beats, mut requests, mut injections, mut armed) = (Vec::new(), Vec::new(), Vec::new(), None);
        while let Some(entry) = reader.next_entry(progress).transpose()? {
            history.observe(&entry);
            match entry {
                Entry::Request { request, .. } => requests.push((beats.len(), request)),
                Entry::Injection { injection, .. } => injections.push((beats.len(), injection)),
                Entry::Tick(tick) => {
                    run_clock.observe(&tick);
                    let Tick { clock_s, readings: Readings { missed_cycles, recorder_failed, .. }, .. } =
                        tick;
                    beats.push(Beat { clock_s, missed_cycles, recorder_failed });
                    armed = armed.or(tick.status.state.is_live().then_some((clock_s, tick.row)));
                }
                Entry::Event { .. } | Entry::Dropped { .. } => {}
            }
        }
        let (zero_s, warnings) = (-run_clock.time_s(0.0), reader.condition().warnings());
        Ok(Self { header, history, zero_s, warnings, beats, requests, injections, armed })
    }

    /// The recorded controller and requests, in closed loop with the twin that `bench` describes.
    /// The log keeps `signals`.
    pub fn rerun(&self, bench: &Bench, signals: &[Signal], progress: &dyn Fn(f64)) -> Result<Log, Problem> {
        let mut header = Header { plant: PlantKind::Twin, ..self.header.clone() };
        header.settings.bench = bench.clone();
        let mut twin = Twin::new(bench, &self.start(&bench.describing(&bench.as_built()?)), header.seed)?;
        let safety = header.safety_gains(self.requests.iter().map(|(_, request)| request));
        let mut cycle = Cycle::new(&self.header.settings.bench, header.equipment, safety);
        if let Some(first) = self.beats.first().filter(|_| self.header.plant != PlantKind::Twin) {
            for before in (1..=(WARM_UP_S * bench.timing.rate_hz) as u32).rev() {
                let (clock_s, mut readings) =
                    (first.clock_s - f64::from(before) * bench.period_s(), Readings::default());
                twin.sense(clock_s, &mut readings);
                cycle.tick(clock_s, &readings, &[]);
            }
        }

        let kept: Vec<_> = signals.iter().filter_map(|signal| Signal::built_in((*signal).into())).collect();
        let (mut log, mut run_clock) = (Log::new("rerun", Some(header), &kept), RunClock::default());
        let (mut requests, mut injections) =
            (self.requests.iter().peekable(), self.injections.iter().peekable());
        for (number, &Beat { clock_s, missed_cycles, recorder_failed }) in self.beats.iter().enumerate() {
            let mut readings = Readings { missed_cycles, recorder_failed, ..Readings::default() };
            twin.sense(clock_s, &mut readings);
            if self.armed.is_some_and(|(armed_s, _)| clock_s >= armed_s) {
                twin.release();
            }
            while let Some((_, injection)) = injections.next_if(|(due, _)| *due == number) {
                twin.inject(injection);
            }
            let due = std::iter::from_fn(|| requests.next_if(|(due, _)| *due == number))
                .map(|(_, request)| request);
            let mut asked = Requests::new();
            due.filter(|request| self.applies(request))
                .for_each(|request| _ = asked.try_push(request.clone()));
            let mut output = cycle.tick(clock_s, &readings, &asked);
            twin.actuate(&output.command);
            if asked.contains(&Request::Reset) {
                twin.clear_alarms();
            }
            if let Some(truth) = twin.truth() {
                [output.row[Signal::TrueX], output.row[Signal::TrueY]] = truth.position_m.into();
                output.row[Signal::TrueTension] = truth.tension_n;
            }
            if let Some(t_s) = run_clock.observe(&Tick { clock_s, row: output.row, ..Tick::default() }) {
                log.push(t_s, &output.row);
            }
            log.warnings
                .extend(output.events.iter().filter_map(|event| remark(event, run_clock.time_s(clock_s))));
            if number % 1000 == 0 {
                progress(number as f64 / self.beats.len() as f64);
            }
        }
        Ok(log)
    }

    /// The twin's load cell does not have the real one's zero.
    fn applies(&self, request: &Request) -> bool {
        self.header.plant != PlantKind::Hardware || !matches!(request, Request::Tare { .. })
    }

    /// A simulated bench that was fresh started as its settings say. Any other started from where it was.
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
        Start { position_m, velocity_m_s: [vx_m_s, vy_m_s], yaw_deg, roll_deg, pitch_deg }
    }
}

/// What would otherwise leave a reader wondering why the twin stopped.
fn remark(event: &Event, t_s: f64) -> Option<String> {
    match event {
        Event::FaultRaised { fault, .. } => Some(format!("it tripped {fault} at {t_s:.2} s")),
        Event::ArmRefused { blocker } => Some(format!("it refused to arm: {blocker}")),
        _ => None,
    }
}
