//! The twin against closed forms, invariants and its contract as a plant.

mod effects;
mod exact;
mod injections;
mod payload_properties;
mod payloads;
mod plant;
mod properties;
mod sensors;
mod settings;

use std::f64::consts::TAU;

use super::tether::Tether;
use super::{Mechanics, State, Twin, check_solver};
use crate::settings::{Bench, Start};
use crate::signals::{Command, Load, Motion, Plant, Readings, SpoolTarget, Tilt, Vec2};

/// The reference bench's tether, worked out by hand.
const RIGIDITY_N: f64 = 96.51;
const STIFFNESS_N_M: f64 = 83.20;
const LINE_DENSITY_KG_M: f64 = 3.096e-5;
const LENGTH_M: f64 = 1.16;
/// Where the floater's centre is when that tether is just straight.
const TAUT_X_M: f64 = 0.16;
/// Pulls 1 kg with 0.08 N.
const PULL_DEG: f64 = 0.467_249;

/// The reference bench without damping or friction.
fn lossless() -> Bench {
    let mut bench = Bench::reference();
    bench.tether.damping_ratio = 0.0;
    bench.floater.friction = 0.0;
    bench
}

/// [`lossless`], with these keys under `[twin]`.
fn with_twin(keys: &str) -> Bench {
    let mut twin: toml::Table =
        toml::from_str("step_s = 0.001\nsegments = 35\nsensors = 'modelled'").unwrap();
    twin.extend(toml::from_str::<toml::Table>(keys).unwrap());
    Bench { twin: twin.try_into().unwrap(), ..lossless() }
}

/// Under the 0.08 N pull, with the reference tether stretched to `tension_n`.
fn pulled_start(tension_n: f64) -> Start {
    Start { position_m: [TAUT_X_M + tension_n / STIFFNESS_N_M, 0.0], pitch_deg: PULL_DEG, ..Start::default() }
}

/// The mechanics, with the inputs that they are held at.
struct OpenLoop {
    mechanics: Mechanics,
    legs: Tilt,
    length_m: f64,
}

impl OpenLoop {
    fn new(bench: &Bench, start: &Start) -> Self {
        check_solver(bench).unwrap();
        let built = bench.as_built().unwrap();
        let state = State::at_start(&built, start);
        Self { mechanics: Mechanics::new(&built, &state), legs: state.tilt, length_m: state.length_m }
    }

    /// On a level table.
    fn coasting(bench: &Bench, position_m: [f64; 2], velocity_m_s: [f64; 2]) -> Self {
        Self::new(bench, &Start { position_m, velocity_m_s, ..Start::default() })
    }

    /// What `watch` sees after each step.
    fn trace<T>(&mut self, duration_s: f64, mut watch: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let steps = (duration_s / self.mechanics.step_s()).round() as usize;
        let step = |_| {
            self.mechanics.step(self.legs, self.length_m);
            watch(self)
        };
        (0..steps).map(step).collect()
    }

    fn run(&mut self, duration_s: f64) -> State {
        self.trace(duration_s, |_| ());
        self.mechanics.state()
    }

    fn tensions_n(&mut self, duration_s: f64) -> Vec<f64> {
        self.trace(duration_s, |physics| physics.mechanics.tension_n())
    }

    fn position_m(&self) -> Vec2 {
        self.mechanics.state().pose.position_m()
    }

    fn tether(&mut self) -> &mut Tether {
        self.mechanics.tether.as_mut().unwrap()
    }
}

/// A released twin, sensed at 100 Hz.
struct Loop {
    twin: Twin,
    cycles: u32,
}

impl Loop {
    fn new(bench: &Bench, start: &Start) -> Self {
        let mut twin = Twin::new(bench, start, 1).unwrap();
        sense(&mut twin, 0.0);
        twin.release();
        Self { twin, cycles: 0 }
    }

    fn run(&mut self, duration_s: f64) -> Vec<Readings> {
        let cycle = |_| {
            self.cycles += 1;
            sense(&mut self.twin, f64::from(self.cycles) / 100.0)
        };
        (0..(duration_s * 100.0).round() as u32).map(cycle).collect()
    }

    /// The last readings.
    fn after(&mut self, duration_s: f64) -> Readings {
        self.run(duration_s).pop().unwrap()
    }

    fn tilt_to(&mut self, tilt_deg: [f64; 2]) {
        self.twin.actuate(&Command::tilt_to(Tilt::from_degrees(tilt_deg)));
    }

    fn wind_to(&mut self, length_m: f64, speed_m_s: f64) {
        let spool = Motion::MoveTo(SpoolTarget { length_m, speed_m_s });
        self.twin.actuate(&Command { spool, ..Command::default() });
    }

    fn velocity_m_s(&mut self) -> Vec2 {
        self.twin.truth().unwrap().velocity_m_s
    }
}

fn sense(twin: &mut Twin, clock_s: f64) -> Readings {
    let mut readings = Readings::default();
    twin.sense(clock_s, &mut readings);
    readings
}

fn seen_x_m(run: &[Readings]) -> Vec<f64> {
    run.iter().filter_map(|readings| Some(readings.pose?.value?.x_m)).collect()
}

fn loads_n(run: &[Readings]) -> Vec<f64> {
    let loads = run.iter().flat_map(|readings| &readings.loads);
    loads
        .filter_map(|load| if let Load::TensionN(load_n) = load.value { Some(load_n) } else { None })
        .collect()
}

fn mean(samples: &[f64]) -> f64 {
    samples.iter().sum::<f64>() / samples.len() as f64
}

fn deviation(samples: &[f64]) -> f64 {
    let centre = mean(samples);
    mean(&samples.iter().map(|sample| (sample - centre).powi(2)).collect::<Vec<_>>()).sqrt()
}

/// From the first and last times that `samples` rise through `level`.
fn frequency_rad_s(samples: &[f64], level: f64, step_s: f64) -> f64 {
    let crossings: Vec<_> = (samples.windows(2).enumerate())
        .filter(|(_, pair)| pair[0] < level && pair[1] >= level)
        .map(|(index, pair)| (index as f64 + (level - pair[0]) / (pair[1] - pair[0])) * step_s)
        .collect();
    TAU * (crossings.len() - 1) as f64 / (crossings[crossings.len() - 1] - crossings[0])
}

fn highest(samples: &[f64]) -> f64 {
    samples.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

fn lowest(samples: &[f64]) -> f64 {
    samples.iter().copied().fold(f64::INFINITY, f64::min)
}

/// Prints the comparison too, which is where the manual's table comes from.
#[track_caller]
fn assert_within(percent: f64, what: &str, simulated: f64, exact: f64) {
    let error_percent = 100.0 * (simulated / exact - 1.0);
    println!("{what}: {simulated:.6} against {exact:.6} ({error_percent:+.3}%)");
    assert!(error_percent.abs() <= percent, "{what}: {simulated} is not within {percent}% of {exact}");
}
