//! The monitor of intended contact: with the dock, the passive bodies, and the links to those bodies.
//!
//! Near any of them, a force that the model does not explain is expected. Only an approach that is too fast
//! is a fault.

use arrayvec::ArrayVec;

use super::brake::PathPoint;
use super::{Brake, Findings};
use crate::controller::estimation::Estimate;
use crate::settings::{Bench, Dock, Probe};
use crate::signals::{Fault, MAX_BODIES, Pose, Readings, Stamped, Vec2};

/// Contact is possible within this gap, plus the camera's noise and the travel of a few frames.
const NEAR_M: f64 = 0.003;
const NOISE_SIGMAS: f64 = 4.0;
const NEAR_FRAMES: f64 = 2.0;
/// The time that the estimator takes to converge again after a bounce.
const SETTLING_S: f64 = 0.6;
/// The time constant of the low-pass filter on a gap's closing speed.
const SMOOTHING_S: f64 = 0.05;
/// How far ahead an impact with a body is predicted.
const WARNING_S: f64 = 0.15;

/// A measured distance and its closing speed.
#[derive(Debug, Clone, Copy, Default)]
struct Gap {
    width_m: Option<Stamped<f64>>,
    closing_m_s: f64,
}

impl Gap {
    fn observe(&mut self, now: Stamped<f64>) {
        if let Some(last) = self.width_m.replace(now).filter(|last| last.at_s < now.at_s) {
            let elapsed_s = now.at_s - last.at_s;
            self.closing_m_s +=
                (last.value - now.value - self.closing_m_s * elapsed_s) / (elapsed_s + SMOOTHING_S);
        }
    }

    /// The predicted gap after `time_s`. A gap that is opening is taken to stay as it is.
    fn left_m(&self, time_s: f64) -> f64 {
        self.width_m.map_or(f64::INFINITY, |width_m| width_m.value - self.closing_m_s.max(0.0) * time_s)
    }
}

/// A passive body's geometry and distance, relative to the floater.
#[derive(Debug, Clone)]
struct Neighbour {
    /// The distance between the centres at which the rims touch. At `taut_m`, a link to the floater is taut.
    touching_m: f64,
    taut_m: f64,
    distance: Gap,
}

/// The monitor of the floater's distance from whatever it may touch.
#[derive(Debug, Clone)]
pub struct ContactWatch {
    dock: Option<(Dock, Probe)>,
    to_walls: Gap,
    neighbours: ArrayVec<Neighbour, MAX_BODIES>,
    near_m: f64,
    near_s: f64,
    touched_s: f64,
    max_dock_m_s: f64,
    max_impact_m_s: f64,
}

impl ContactWatch {
    pub fn new(bench: &Bench) -> Self {
        let camera = &bench.camera.model;
        let neighbours = bench.bodies.iter().take(MAX_BODIES).enumerate().map(|(index, body)| {
            let links = bench.links.iter().filter(|link| {
                let ends = link.ends(&bench.bodies);
                ends.contains(&Some(0)) && ends.contains(&Some(index + 1))
            });
            Neighbour {
                touching_m: (bench.floater.diameter_m + body.diameter_m) / 2.0,
                taut_m: links.map(|link| link.length_m).fold(f64::INFINITY, f64::min),
                distance: Gap::default(),
            }
        });
        Self {
            dock: bench.dock.zip(bench.floater.probe),
            to_walls: Gap::default(),
            neighbours: neighbours.collect(),
            near_m: NEAR_M + NOISE_SIGMAS * camera.noise_m,
            near_s: NEAR_FRAMES / camera.rate_hz.min(bench.timing.rate_hz),
            touched_s: f64::NEG_INFINITY,
            max_dock_m_s: bench.limits.dock_speed_m_s,
            max_impact_m_s: bench.limits.impact_speed_m_s,
        }
    }

    /// Takes the floater's pose, already corrected for parallax, and the bodies' poses in `readings`, from
    /// which `parallax_m` is yet to be subtracted. A body that is not seen never counts as touching.
    pub fn observe(
        &mut self,
        Stamped { at_s, value: pose }: Stamped<Pose>,
        parallax_m: Vec2,
        readings: &Readings,
    ) {
        let mut gap_m = f64::INFINITY;
        if let Some((dock, probe)) = &self.dock {
            self.to_walls
                .observe(Stamped { at_s, value: dock.distance_m(probe.tip_m(pose)) - probe.tip_radius_m });
            gap_m = self.to_walls.left_m(self.near_s);
        }
        for (neighbour, sample) in self.neighbours.iter_mut().zip(&readings.bodies) {
            let Some(sample) = sample else { continue };
            let apart_m =
                sample.value.map(|body| (body.position_m() - parallax_m - pose.position_m()).norm());
            let Some(apart_m) = apart_m.filter(|apart_m| apart_m.is_finite()) else {
                neighbour.distance = Gap::default();
                continue;
            };
            neighbour.distance.observe(Stamped { at_s, value: apart_m });
            let slack_m = neighbour.taut_m - apart_m + neighbour.distance.closing_m_s.min(0.0) * self.near_s;
            gap_m = gap_m.min(neighbour.distance.left_m(self.near_s) - neighbour.touching_m).min(slack_m);
        }
        if gap_m < self.near_m {
            self.touched_s = at_s;
        }
    }

    /// Whether the dock, a body or a link may be acting on the floater, or has only just stopped.
    pub fn is_touching(&self, clock_s: f64) -> bool {
        clock_s - self.touched_s < SETTLING_S
    }

    /// Trips at the last moment at which the brake can still slow the probe enough for the dock. Tilt
    /// accelerates all bodies alike, so an impact with a body can be reported but not prevented.
    pub fn look_ahead(
        &self,
        brake: &Brake,
        estimate: &Estimate,
        commanded_m_s2: Vec2,
        yaw_rad: f64,
        findings: &mut Findings,
    ) {
        let mut hitting =
            self.neighbours.iter().filter(|body| body.distance.left_m(WARNING_S) < body.touching_m);
        if let Some(body) = hitting.find(|body| body.distance.closing_m_s > self.max_impact_m_s) {
            return findings.add(Fault::ImpactAhead, None, body.distance.closing_m_s);
        }
        if let Some((dock, probe)) = &self.dock {
            let path = brake.stopping_path(estimate, commanded_m_s2, commanded_m_s2);
            if let Some(speed_m_s) = wall_impact_m_s(dock, probe, estimate.position_m, yaw_rad, path) {
                findings.add_if_above(Fault::ImpactAhead, None, speed_m_s, self.max_dock_m_s);
            }
        }
    }
}

/// The speed at which the probe first hits one of the dock's walls on a `path` that begins at `from_m`, if it
/// does.
#[inline(never)]
fn wall_impact_m_s(
    dock: &Dock,
    probe: &Probe,
    mut from_m: Vec2,
    yaw_rad: f64,
    path: impl Iterator<Item = PathPoint>,
) -> Option<f64> {
    let gap_m = |at_m: Vec2| {
        dock.distance_m(probe.tip_m(Pose { x_m: at_m.x, y_m: at_m.y, yaw_rad })) - probe.tip_radius_m
    };
    for point in path {
        // Sample the path finely enough that the tip cannot pass through a wall between two samples.
        let samples = ((point.position_m - from_m).norm() / probe.tip_radius_m).ceil().clamp(1.0, 32.0);
        let mut along_m =
            (1..=samples as u32).map(|index| from_m.lerp(&point.position_m, f64::from(index) / samples));
        let nearer_than_m = gap_m(from_m).min(0.0);
        if along_m.any(|at_m| gap_m(at_m) < nearer_than_m) {
            return Some(point.velocity_m_s.norm());
        }
        from_m = point.position_m;
    }
    None
}
