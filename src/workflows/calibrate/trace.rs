//! Records the floater's measured motion in a procedure, and the motion that the tilt should have caused.

use crate::controller::estimation::Model;
use crate::plants::twin::reduced::History;
use crate::session::runtime::{CycleTiming, Sink};
use crate::settings::Bench;
use crate::signals::{Entry, Signal, Stamped, Tick, Tilt, Vec2};

/// One camera pose, with the prediction for the same time.
#[derive(Debug, Clone, Copy)]
pub struct Sample {
    /// The time of the exposure, from time zero.
    pub t_s: f64,
    /// The time of the exposure, on the loop's clock.
    pub clock_s: f64,
    pub position_m: Vec2,
    /// Where the commanded tilt and the believed defects alone would have taken a free floater. Only its
    /// second derivative is meaningful.
    pub pushed_m: Vec2,
    pub tension_n: Option<f64>,
}

/// Observes a procedure, and keeps the data that its result is computed from.
pub struct Tracer {
    model: Model,
    camera_delay_s: f64,
    command_delay_s: f64,
    /// The commanded acceleration, and the outputs of the two first-order stages of the table's lag.
    stages_m_s2: [Vec2; 3],
    velocity_m_s: Vec2,
    path_m: Vec<Stamped<Vec2>>,
    pub samples: Vec<Sample>,
    pub history: History,
}

impl Tracer {
    pub fn new(bench: &Bench, command_delay_s: f64) -> Self {
        let (stages_m_s2, velocity_m_s) = Default::default();
        let (path_m, samples) = Default::default();
        let (model, camera_delay_s, history) =
            (Model::of(bench), bench.camera.model.delay_s, History::new(bench));
        Self { model, camera_delay_s, command_delay_s, stages_m_s2, velocity_m_s, path_m, samples, history }
    }

    fn follow(&mut self, tick: &Tick) {
        const SUBSTEPS: u32 = 8;
        let last =
            self.path_m.last().copied().unwrap_or(Stamped { at_s: tick.clock_s, value: Vec2::zeros() });
        let (step_s, mut pushed_m) = ((tick.clock_s - last.at_s) / f64::from(SUBSTEPS), last.value);
        let share = 1.0 - (-2.0 * step_s / self.model.lag_s).exp();
        let latest_m = self.samples.last().map_or(Vec2::zeros(), |sample| sample.position_m);
        let uneven_m_s2 = self.model.defects.acceleration_m_s2(latest_m, Vec2::zeros());
        let [commanded, halfway, table] = &mut self.stages_m_s2;
        for _ in 0..SUBSTEPS {
            *halfway += (*commanded - *halfway) * share;
            *table += (*halfway - *table) * share;
            self.velocity_m_s += (*table + uneven_m_s2) * step_s;
            pushed_m += self.velocity_m_s * step_s;
        }
        if let Some(tilt_deg) = tick.row.get(Signal::RollCommand).zip(tick.row.get(Signal::PitchCommand)) {
            *commanded = Tilt::from_degrees(tilt_deg.into()).acceleration_m_s2();
        }
        self.path_m.push(Stamped { at_s: tick.clock_s, value: pushed_m });
    }

    fn sample(&self, tick: &Tick) -> Option<Sample> {
        let pose = tick.readings.pose?;
        let exposed_s = pose.at_s - self.camera_delay_s;
        let caused_s = exposed_s - self.command_delay_s;
        let after = self.path_m.partition_point(|point| point.at_s < caused_s).min(self.path_m.len() - 1);
        let (from, to) = (self.path_m[after.checked_sub(1)?], self.path_m[after]);
        Some(Sample {
            t_s: tick.status.t_s? + exposed_s - tick.clock_s,
            clock_s: exposed_s,
            position_m: pose.value?.position_m() - self.model.defects.parallax_m(self.stages_m_s2[2]),
            pushed_m: from.value.lerp(&to.value, (caused_s - from.at_s) / (to.at_s - from.at_s)),
            tension_n: tick.row.get(Signal::Tension),
        })
    }
}

impl Sink for Tracer {
    fn consume(&mut self, entry: &Entry, _: Option<CycleTiming>) {
        self.history.observe(entry);
        if let Entry::Tick(tick) = entry {
            self.follow(tick);
            self.samples.extend(self.sample(tick));
        }
    }
}

pub fn between(samples: &[Sample], from_s: f64, to_s: f64) -> &[Sample] {
    let index = |t_s: f64| samples.partition_point(|sample| sample.t_s < t_s);
    samples.get(index(from_s)..index(to_s)).unwrap_or_default()
}
