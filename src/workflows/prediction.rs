//! The twin's open-loop prediction error: how far it is from a run when it has only the run's commands.
//!
//! A closed loop hides a wrong model, since it steers both to the same place. A forecast does not.

use maud::{Markup, html};
use rayon::prelude::*;
use serde::Serialize;

use crate::plants::twin::reduced::{
    ANCHOR_S, HORIZON_S, History, Input, Mechanism, Noise, Physics, Rollout, Window,
};
use crate::plants::twin::{Mechanics, State};
use crate::report::number::quantity;
use crate::report::{Chart, Curve, LineStyle, table};
use crate::settings::{Bench, SensorFidelity};
use crate::signals::{Pose, Tilt, Vec2};

/// The number of horizons for which errors are given.
const HORIZONS: usize = 4;

/// The error of one sample: measured minus predicted.
#[derive(Debug, Clone, Copy)]
struct SampleError {
    at_s: f64,
    ahead_s: f64,
    size: f64,
}

/// The errors of one forecast.
#[derive(Debug, Default)]
pub struct Forecast {
    position_m: Vec<SampleError>,
    tension_n: Vec<SampleError>,
}

/// The size of one sensor's errors.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct ErrorSize {
    pub rmse: f64,
    pub max: f64,
}

/// The errors up to one horizon. A sensor that gave no sample has null.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct PredictionErrors {
    /// How far ahead the samples that count may lie.
    pub horizon_s: f64,
    pub position_m: Option<ErrorSize>,
    pub tension_n: Option<ErrorSize>,
}

/// The errors of all a run's forecasts.
#[derive(Debug, Serialize)]
pub struct Prediction {
    pub forecasts: usize,
    #[serde(flatten)]
    pub errors: PredictionErrors,
    pub by_horizon: Vec<PredictionErrors>,
    #[serde(skip)]
    samples: Forecast,
}

/// The full twin's mechanics, driven as the reduced model is.
struct FullTwin {
    mechanics: Mechanics,
    length_m: f64,
}

impl Mechanism for FullTwin {
    fn step_s(&self) -> f64 {
        self.mechanics.step_s()
    }

    fn step(&mut self, input: &Input) {
        self.mechanics.step(Tilt::from_vector_rad(input.legs_rad.into()), self.length_m + input.paid_out_m);
    }

    fn scene(&self) -> [f64; 3] {
        let Pose { x_m, y_m, .. } = self.mechanics.state().pose;
        [x_m, y_m, self.mechanics.load_n()]
    }
}

/// The physics of the twin that `built` describes, with its sensors.
pub fn physics_of_twin(built: &Bench) -> Physics {
    let mut physics = Physics::of(built);
    match built.twin.sensors {
        SensorFidelity::Ideal => physics = physics.without_delays(),
        SensorFidelity::Modelled => physics.load_zero_n = built.twin.load_cell.bias_n,
    }
    physics
}

impl Forecast {
    /// Fits the floater's state to the second before `from_s`, and lets the whole twin go from there.
    /// `built` must be fit for [`Mechanics::new`]. `None` if the floater was unseen or on a rail.
    pub fn new(history: &History, built: &Bench, from_s: f64) -> Option<Self> {
        let physics = physics_of_twin(built);
        let window = Window::new(history, [from_s - ANCHOR_S, from_s], &physics);
        let mut anchor =
            window.filter(|window| !window.touches_a_rail(&physics))?.anchored(&physics, Noise::of(built));
        anchor.advance(history, from_s - physics.lead_s());
        let reduced = &anchor.mechanism;
        let [x_m, y_m] = reduced.position_m;
        let [to_anchor_m, tie_m] =
            [Vec2::from(built.tether.anchor_m) - Vec2::new(x_m, y_m), built.twin.floater.attachment_m.into()];
        let state = State {
            pose: Pose { x_m, y_m, yaw_rad: to_anchor_m.y.atan2(to_anchor_m.x) - tie_m.y.atan2(tie_m.x) },
            velocity_m_s: reduced.velocity_m_s.into(),
            yaw_rate_rad_s: 0.0,
            tilt: Tilt::from_vector_rad(reduced.tilt_rad.into()),
            tilt_rate_rad_s: reduced.tilt_rate_rad_s.into(),
            length_m: Some(reduced.free_length_m())
                .filter(|length_m| (length_m + x_m).is_finite() && *length_m > 0.0)?,
        };
        let mechanics = Mechanics::new(&built.as_built().ok()?, &state);
        let twin = FullTwin { mechanics, length_m: built.tether.length_m };
        let mut rollout = Rollout::new(twin, &physics, anchor.now_s());
        let span_s = [from_s, from_s + HORIZON_S];
        rollout.advance(history, span_s[1]);

        let sample = |at_s: f64, size: f64| {
            size.is_finite().then_some(SampleError { at_s, ahead_s: at_s - from_s, size })
        };
        let (poses, loads) = (history.poses(span_s).iter(), history.loads(span_s).iter());
        Some(Self {
            position_m: poses
                .filter_map(|pose| sample(pose.at_s, (pose.value - rollout.position_m(pose.at_s)).norm()))
                .collect(),
            tension_n: loads
                .filter_map(|load| sample(load.at_s, load.value - rollout.tension_n(load.at_s)))
                .collect(),
        })
    }

    fn errors(&self, horizon_s: f64) -> PredictionErrors {
        let error = |samples: &[SampleError]| {
            let sizes = || {
                samples
                    .iter()
                    .filter(|sample| sample.ahead_s <= horizon_s + 1e-9)
                    .map(|sample| sample.size.abs())
            };
            let rmse = (sizes().map(|size| size * size).sum::<f64>() / sizes().count() as f64).sqrt();
            sizes().reduce(f64::max).map(|max| ErrorSize { rmse, max })
        };
        PredictionErrors { horizon_s, position_m: error(&self.position_m), tension_n: error(&self.tension_n) }
    }
}

impl PredictionErrors {
    /// Whether it is worse in either sensor, by more than chance, and by enough to matter.
    pub fn is_worse_than(&self, other: &Self) -> bool {
        let pairs =
            [(self.position_m.zip(other.position_m), 1e-4), (self.tension_n.zip(other.tension_n), 5e-4)];
        pairs.iter().any(|(pair, least)| pair.is_some_and(|(own, other)| own.rmse > 1.5 * other.rmse + least))
    }

    /// The position's and the tension's RMSE.
    pub fn cells(&self) -> [String; 2] {
        [(self.position_m, "mm"), (self.tension_n, "mN")].map(|(error, unit)| {
            error.map_or("-".to_owned(), |error| format!("{:.3} {unit}", error.rmse * 1e3))
        })
    }
}

impl Prediction {
    pub const HEADINGS: [&str; 3] = ["Up to", "Position RMSE", "Tension RMSE"];

    /// Makes one forecast after another, over all the time that the floater was free. `None` if there is
    /// room for none.
    pub fn of_run(history: &History, built: &Bench) -> Option<Self> {
        let first_s = physics_of_twin(built).lead_s() + ANCHOR_S;
        let starts_s: Vec<_> = history.tiles(first_s, HORIZON_S).map(|[from_s, _]| from_s).collect();
        Self::of(
            starts_s.into_par_iter().filter_map(|from_s| Forecast::new(history, built, from_s)).collect(),
        )
    }

    pub fn of(forecasts: Vec<Forecast>) -> Option<Self> {
        let (count, mut samples) = (forecasts.len(), Forecast::default());
        for forecast in forecasts {
            samples.position_m.extend(forecast.position_m);
            samples.tension_n.extend(forecast.tension_n);
        }
        (count > 0).then(|| Self {
            forecasts: count,
            errors: samples.errors(HORIZON_S),
            by_horizon: (1..=HORIZONS)
                .map(|part| samples.errors(HORIZON_S * part as f64 / HORIZONS as f64))
                .collect(),
            samples,
        })
    }

    /// The cells under [`Self::HEADINGS`].
    pub fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let row = |errors: &PredictionErrors| {
            [quantity(errors.horizon_s, "s")].into_iter().chain(errors.cells()).collect()
        };
        self.by_horizon.iter().map(row)
    }

    /// Moves its times to the run's own axis. `zero_s` is the clock at time zero.
    pub fn counted_from(mut self, zero_s: f64) -> Self {
        let Forecast { position_m, tension_n } = &mut self.samples;
        position_m.iter_mut().chain(tension_n).for_each(|sample| sample.at_s -= zero_s);
        self
    }

    pub fn section(&self, span_s: [f64; 2]) -> Markup {
        let Forecast { position_m, tension_n } = &self.samples;
        let chart = |title: &str, unit, samples: &[SampleError]| {
            let mut chart = Chart::new(title, ["s", unit], span_s).half_width();
            let mut ahead_s = 0.0;
            let points = samples.iter().flat_map(|sample| {
                let is_new = std::mem::replace(&mut ahead_s, sample.ahead_s) > sample.ahead_s;
                is_new
                    .then_some([sample.at_s - 1e-6, f64::NAN])
                    .into_iter()
                    .chain([[sample.at_s, sample.size]])
            });
            chart.line("", LineStyle::Third, Curve::new(span_s, points));
            chart
        };
        let [ahead, position, tension] = Self::HEADINGS;
        let rows = html! {
            @for cells in self.rows() {
                tr { @for (column, cell) in cells.iter().enumerate() { td.number[column > 0] { (cell) } } }
            }
        };
        html! {
            p.soft {
                (self.forecasts) " forecasts. Each starts from the state that fits the second before it, and "
                "follows A's commands without feedback. The errors include the sensors' noise."
            }
            (table(html! { th { (ahead) } th.number { (position) } th.number { (tension) } }, rows))
            div.pair {
                (chart("Distance from the forecast", "m", position_m))
                (chart("Measured − forecast tension", "N", tension_n))
            }
        }
    }
}
