//! The twin's camera and load cell.

use std::f64::consts::PI;

use super::Mechanics;
use super::body::Body;
use super::injections::Injections;
use super::sensor::{Sensor, SensorErrors, SensorModel};
use crate::settings::{BuiltBench, SensorFidelity};
use crate::signals::{Device, InjectionKind, Load, Pose, Readings, Stamped, wrapped_rad};

/// The true values that the sensors measure at one instant.
#[derive(Debug, Clone, Copy)]
struct Scene {
    at_s: f64,
    pose: [f64; 3],
    load_n: [f64; 1],
}

impl Scene {
    fn of(mechanics: &Mechanics, at_s: f64) -> Self {
        Self { at_s, pose: seen(mechanics, mechanics.assembly.floater()), load_n: [mechanics.load_n()] }
    }
}

fn seen(mechanics: &Mechanics, disc: &Body) -> [f64; 3] {
    let Pose { x_m, y_m, yaw_rad } = mechanics.seen_pose_of(disc);
    [x_m, y_m, yaw_rad]
}

/// The camera's view of an additional body.
#[derive(Debug)]
struct Track {
    camera: Sensor<3>,
    /// The body's pose at the time of the latest scene.
    pose: [f64; 3],
}

#[derive(Debug)]
pub struct Instruments {
    ideal: bool,
    camera: Sensor<3>,
    tracks: Vec<Track>,
    load_cell: Sensor<1>,
    scene: Scene,
    /// The load that the cell took as its zero when it last restarted.
    tare_n: f64,
}

impl Instruments {
    /// Creates the sensors. Ideal ones are sampled once per loop period, `period_s`.
    pub fn new(built: &BuiltBench, period_s: f64, mechanics: &Mechanics, seed: u64) -> Self {
        let ideal = built.twin.sensors == SensorFidelity::Ideal;
        let (camera, load_cell) = if ideal {
            (SensorModel::ideal(period_s), SensorModel::ideal(period_s))
        } else {
            (camera_model(built), load_cell_model(built))
        };
        let track = |(body, target)| Track {
            camera: Sensor::of_target(Device::Camera, camera, seed, target),
            pose: seen(mechanics, body),
        };
        Self {
            ideal,
            tracks: mechanics.assembly.passive_bodies().iter().zip(1..).map(track).collect(),
            camera: Sensor::new(Device::Camera, camera, seed),
            load_cell: Sensor::new(Device::LoadCell, load_cell, seed),
            scene: Scene::of(mechanics, 0.0),
            tare_n: 0.0,
        }
    }

    /// Takes the samples that are due, and must be called after each step. Samples fall between steps, so
    /// they are interpolated.
    pub fn watch(&mut self, mechanics: &Mechanics, now_s: f64, injections: &mut Injections) {
        let before = self.scene;
        let now =
            if mechanics.is_finite() { Scene::of(mechanics, now_s) } else { Scene { at_s: now_s, ..before } };
        self.scene = now;
        let share = |at_s: f64| {
            if at_s > before.at_s { (at_s - before.at_s) / (now_s - before.at_s) } else { 0.0 }
        };
        if !self.ideal {
            self.camera.sample_until(now_s, |at_s| blend(before.pose, now.pose, share(at_s)), injections);
            self.load_cell.sample_until(
                now_s,
                |at_s| blend(before.load_n, now.load_n, share(at_s)),
                injections,
            );
        }
        for (track, body) in self.tracks.iter_mut().zip(mechanics.assembly.passive_bodies()) {
            let (from, to) = (track.pose, if body.is_finite() { seen(mechanics, body) } else { track.pose });
            track.pose = to;
            if !self.ideal {
                track.camera.sample_until(now_s, |at_s| blend(from, to, share(at_s)), injections);
            }
        }
    }

    /// Samples the ideal sensors, and must be called once per cycle.
    pub fn poll(&mut self, now_s: f64, injections: &mut Injections) {
        if self.ideal {
            self.camera.sample(now_s, self.scene.pose, injections);
            self.load_cell.sample(now_s, self.scene.load_n, injections);
            self.tracks.iter_mut().for_each(|track| track.camera.sample(now_s, track.pose, injections));
        }
    }

    /// Adds the samples that have arrived by `now_s` to `readings`, with their times converted by `stamp`.
    pub fn deliver(
        &mut self,
        now_s: f64,
        stamp: impl Fn(f64) -> f64,
        injections: &mut Injections,
        readings: &mut Readings,
    ) {
        while let Some(frame) = self.camera.arrival(now_s) {
            // A driver drops a repeated frame, so it looks like silence.
            let is_taken = injections.lets_through(Device::Camera, &mut readings.rejected)
                && !injections.has(InjectionKind::Repeat, Device::Camera);
            let is_seen = !injections.has(InjectionKind::Lose, Device::Camera);
            let sample = |Stamped { at_s, value: [x_m, y_m, yaw_rad] }: Stamped<[f64; 3]>| {
                let pose = Pose { x_m, y_m, yaw_rad: wrapped(yaw_rad) };
                is_taken.then(|| Stamped { at_s: stamp(at_s), value: is_seen.then_some(pose) })
            };
            readings.pose = sample(frame).or(readings.pose);
            for (track, body) in self.tracks.iter_mut().zip(&mut readings.bodies) {
                *body = track.camera.arrival(now_s).and_then(sample).or(*body);
            }
        }
        while let Some(Stamped { at_s, value: [load_n] }) = self.load_cell.arrival(now_s) {
            if injections.lets_through(Device::LoadCell, &mut readings.rejected) {
                if readings.loads.is_full() {
                    readings.loads.remove(0);
                }
                readings.loads.push(Stamped { at_s: stamp(at_s), value: self.load(load_n, injections) });
            }
        }
    }

    fn load(&mut self, load_n: f64, injections: &mut Injections) -> Load {
        if injections.take(InjectionKind::Restart, Device::LoadCell).is_some() {
            self.tare_n = load_n;
            Load::Restarted
        } else if injections.has(InjectionKind::Overload, Device::LoadCell) {
            Load::Overload
        } else if injections.has(InjectionKind::NotFinite, Device::LoadCell) {
            Load::NotFinite
        } else {
            Load::TensionN(load_n - self.tare_n)
        }
    }
}

fn camera_model(built: &BuiltBench) -> SensorModel<3> {
    let (camera, effects) = (&built.camera.model, &built.twin.camera);
    let axis = |axis: usize| SensorErrors {
        noise: camera.noise_m,
        bias: effects.bias_m[axis],
        drift_per_s: effects.drift_m_s[axis],
        wander: effects.wander_m,
        resolution: effects.resolution_m,
    };
    let yaw = SensorErrors { noise: camera.yaw_noise_deg.to_radians(), ..SensorErrors::default() };
    SensorModel {
        period_s: 1.0 / camera.rate_hz,
        delay_s: camera.delay_s,
        jitter_s: effects.jitter_s,
        dropout: effects.dropout,
        errors: [axis(0), axis(1), yaw],
    }
}

fn load_cell_model(built: &BuiltBench) -> SensorModel<1> {
    let (cell, effects) = (&built.load_cell.model, &built.twin.load_cell);
    let errors = SensorErrors {
        noise: cell.noise_n,
        bias: effects.bias_n,
        drift_per_s: effects.drift_n_s,
        wander: effects.wander_n,
        resolution: effects.resolution_n,
    };
    SensorModel {
        period_s: 1.0 / cell.rate_hz,
        delay_s: cell.delay_s,
        jitter_s: 0.0,
        dropout: effects.dropout,
        errors: [errors],
    }
}

fn blend<const N: usize>(from: [f64; N], to: [f64; N], share: f64) -> [f64; N] {
    std::array::from_fn(|index| from[index] + (to[index] - from[index]) * share)
}

/// Wraps a yaw to ±π. One that is already in range is returned exactly, without rounding.
fn wrapped(yaw_rad: f64) -> f64 {
    if yaw_rad.abs() <= PI { yaw_rad } else { wrapped_rad(yaw_rad) }
}
