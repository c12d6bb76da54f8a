//! The twin's open-loop prediction error: how far it is from a run when it has only the run's commands.
//!
//! A closed loop hides a wrong model, because it steers the twin and the bench to the same place. An
//! open-loop forecast does not.

use std::fmt;

use maud::{Markup, html};
use rayon::prelude::*;
use serde::Serialize;

use crate::plants::twin::reduced::{
    ANCHOR_S, Cause, HORIZON_S, History, Input, Mechanism, Noise, Physics, Reduced, Rollout, Window,
};
use crate::plants::twin::{Mechanics, State};
use crate::report::number::quantity;
use crate::report::{Chart, Curve, LineStyle, table};
use crate::settings::{Bench, BuiltBench, SensorFidelity};
use crate::signals::{Pose, Tilt, Vec2};

/// The number of horizons for which errors are given.
const HORIZONS: usize = 4;
/// The forecast error, as a multiple of the noise, above which a model does not describe the bench.
const POOR_TIMES_NOISE: f64 = 4.0;
/// The number of consecutive forecasts that are also judged by themselves, so that a long run does not
/// average a short mismatch away.
const SHORT_STRETCH: usize = 5;
/// The number of worst forecasts from which the cause is diagnosed.
const DIAGNOSED: usize = 60;
/// The RMS position error that an unknown speed causes in a forecast, as a fraction of that speed times the
/// horizon. `RUNG_SHARE` is the tension error, as a fraction of the peak that this speed could excite.
const DRIFTED_SHARE: f64 = 0.4;
const RUNG_SHARE: f64 = 0.3;
/// The best relative accuracy with which any model predicts a tension.
const TENSION_SHARE: f64 = 0.01;

/// The error of one sample: measured minus predicted.
#[derive(Debug, Clone, Copy)]
struct SampleError {
    at_s: f64,
    ahead_s: f64,
    size: f64,
}

/// The errors of one forecast.
#[derive(Debug, Default)]
struct Forecast {
    position_m: Vec<SampleError>,
    tension_n: Vec<SampleError>,
}

/// A forecast, and its error relative to the noise.
pub struct JudgedForecast<'a> {
    forecast: Forecast,
    history: &'a History,
    from_s: f64,
    /// The RMS error as a multiple of the noise, in the position and in the tension.
    times_noise: [f64; 2],
    /// Whether the floater touched a rail, or was unseen and may have. No model describes the rails well, so
    /// such a forecast is not judged.
    meets_a_rail: bool,
}

/// Whether a model describes a bench, judged by its forecasts.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Agreement {
    /// The RMS error as a multiple of the noise, in the sensor in which it is larger.
    pub times_noise: f64,
    /// The same ratio over the worst few seconds.
    pub worst_times_noise: f64,
    /// The likely cause of the error. Null if the model describes the bench.
    pub cause: Option<Cause>,
}

/// The size of one sensor's errors.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct ErrorSize {
    pub rmse: f64,
    pub max: f64,
}

/// The errors up to one horizon. They are null for a sensor that gave no sample.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct PredictionErrors {
    /// How far into each forecast the samples are included.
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
    /// The verdict on the model. Null if every forecast met a rail.
    pub verdict: Option<Agreement>,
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
        let Pose { x_m, y_m, .. } = self.mechanics.seen_pose();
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

impl<'a> JudgedForecast<'a> {
    /// Fits the floater's state to the second before `from_s`, and runs the reduced twin from there. Returns
    /// `None` if the floater was unseen or on a rail.
    pub fn reduced(history: &'a History, physics: &Physics, noise: Noise, from_s: f64) -> Option<Self> {
        Some(Self::follow(history, anchored(history, physics, noise, from_s)?, physics, noise, from_s))
    }

    /// Like [`Self::reduced`], with the full twin. `built` must be valid for [`Mechanics::new`].
    pub fn new(history: &'a History, built: &Bench, from_s: f64) -> Option<Self> {
        let (physics, noise) = (physics_of_twin(built), Noise::of(built));
        let anchor = anchored(history, &physics, noise, from_s)?;
        let reduced = &anchor.mechanism;
        let [x_m, y_m] = reduced.position_m;
        let [to_anchor_m, tie_m] =
            [Vec2::from(built.tether.anchor_m) - Vec2::new(x_m, y_m), built.twin.floater.attachment_m.into()];
        let state = State {
            pose: Pose { x_m, y_m, yaw_rad: to_anchor_m.y.atan2(to_anchor_m.x) - tie_m.y.atan2(tie_m.x) },
            velocity_m_s: reduced.velocity_m_s.into(),
            yaw_rate_rad_s: 0.0,
            tilt: Tilt::from_vector_rad(reduced.tilt_rad().into()),
            tilt_rate_rad_s: reduced.tilt_rate_rad_s.into(),
            play_rad: reduced.play_rad().into(),
            length_m: Some(reduced.free_length_m())
                .filter(|length_m| (length_m + x_m).is_finite() && *length_m > 0.0)?,
            panel_rad: 0.0,
        };
        // Leave out the payloads that need state the forecast lacks: the other bodies' positions and the
        // probe's heading.
        let alone =
            BuiltBench { dock: None, bodies: Vec::new(), links: Vec::new(), ..built.as_built().ok()? };
        let mechanics = Mechanics::new(&alone, &state);
        let twin = FullTwin { mechanics, length_m: built.tether.length_m };
        Some(Self::follow(history, Rollout::new(twin, &physics, anchor.now_s()), &physics, noise, from_s))
    }

    fn follow(
        history: &'a History,
        mut rollout: Rollout<impl Mechanism>,
        physics: &Physics,
        noise: Noise,
        from_s: f64,
    ) -> Self {
        let span_s = [from_s, from_s + HORIZON_S];
        rollout.advance(history, span_s[1]);
        let sample = |at_s: f64, size: f64| SampleError { at_s, ahead_s: at_s - from_s, size };
        let (poses, loads) = (history.poses(span_s), history.loads(span_s));
        let mut forecast = Forecast {
            position_m: (poses.iter())
                .map(|pose| sample(pose.at_s, (pose.value - rollout.position_m(pose.at_s)).norm()))
                .collect(),
            tension_n: loads
                .iter()
                .map(|load| sample(load.at_s, load.value - rollout.tension_n(load.at_s)))
                .collect(),
        };

        // The noise combines the sensors' own with the uncertainty in the legs' path between their reports.
        let unknown_m_s = history.unknown_speed_m_s([from_s - ANCHOR_S, span_s[1]]);
        let noise_m = (noise.position_m * 2_f64.sqrt()).hypot(unknown_m_s * HORIZON_S * DRIFTED_SHARE);
        let peak_n = loads.iter().map(|load| load.value).fold(0.0, f64::max);
        let rung_n = (unknown_m_s * physics.impedance_n_s_m() * RUNG_SHARE).min(peak_n);
        let sag_n = physics.unknown_tension_n(history.loads([from_s - ANCHOR_S, span_s[1]]));
        let noise_n = noise.tension_n.hypot(rung_n).hypot(sag_n).hypot(TENSION_SHARE * peak_n);
        let mut times_noise =
            [despiked_rms(&forecast.position_m) / noise_m, despiked_rms(&forecast.tension_n) / noise_n];
        let meets_a_rail = poses.is_empty() || poses.iter().any(|pose| physics.is_near_a_rail(pose.value));
        if !history.believed.tether.attached {
            times_noise[1] = 0.0;
        }
        forecast.position_m.retain(|sample| sample.size.is_finite());
        forecast.tension_n.retain(|sample| sample.size.is_finite());
        Self { forecast, history, from_s, times_noise, meets_a_rail }
    }
}

/// The reduced twin just before `from_s`, in the state that best fits the preceding second.
fn anchored(history: &History, physics: &Physics, noise: Noise, from_s: f64) -> Option<Rollout<Reduced>> {
    let window = Window::new(history, [from_s - ANCHOR_S, from_s], physics);
    let mut anchor = window.filter(|window| !window.touches_a_rail(physics))?.anchored(physics, noise);
    anchor.advance(history, from_s - physics.lead_s());
    Some(anchor)
}

/// The RMS without the largest few errors, which may be a sensor's spikes. An error that is not finite counts as huge.
fn despiked_rms(samples: &[SampleError]) -> f64 {
    let mut squares: Vec<_> = samples.iter().map(|sample| sample.size.powi(2).min(1e6)).collect();
    squares.sort_by(f64::total_cmp);
    squares.truncate(squares.len() - squares.len().div_ceil(30));
    (squares.iter().sum::<f64>() / squares.len().max(1) as f64).sqrt()
}

impl Agreement {
    /// Judges the forecasts that the model `physics` made. Returns `None` if none of them can be judged.
    pub fn of(forecasts: &[JudgedForecast], physics: &Physics, noise: Noise) -> Option<Self> {
        let mut forecasts: Vec<_> = forecasts.iter().filter(|one| !one.meets_a_rail).collect();
        if forecasts.is_empty() {
            return None;
        }
        let rms = |forecasts: &[&JudgedForecast]| {
            let sum =
                |sensor: usize| forecasts.iter().map(|one| one.times_noise[sensor].powi(2)).sum::<f64>();
            (sum(0).max(sum(1)) / forecasts.len() as f64).sqrt()
        };
        let times_noise = rms(&forecasts);
        let worst_times_noise = forecasts.windows(SHORT_STRETCH).map(rms).fold(times_noise, f64::max);
        let is_poor = times_noise > POOR_TIMES_NOISE || worst_times_noise > 2.0 * POOR_TIMES_NOISE;
        let cause = is_poor.then(|| {
            let size = |one: &JudgedForecast| one.times_noise[0].max(one.times_noise[1]);
            forecasts.sort_by(|one, other| size(other).total_cmp(&size(one)));
            let windows =
                forecasts.iter().take(DIAGNOSED).filter_map(|JudgedForecast { history, from_s, .. }| {
                    Window::new(history, [from_s - ANCHOR_S / 2.0, from_s + HORIZON_S], physics)
                });
            Cause::of(
                &windows.filter(|window| !window.touches_a_rail(physics)).collect::<Vec<_>>(),
                physics,
                noise,
            )
        });
        Some(Self { times_noise, worst_times_noise, cause })
    }

    pub fn is_good(&self) -> bool {
        self.cause.is_none()
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { times_noise, worst_times_noise, cause } = self;
        write!(f, "the prediction error is {times_noise:.1} times the noise")?;
        match cause {
            Some(cause) => write!(f, ", and {worst_times_noise:.1} times at its worst; {cause}"),
            None => Ok(()),
        }
    }
}

impl Forecast {
    fn joined(forecasts: Vec<JudgedForecast>) -> Self {
        let mut all = Self::default();
        for JudgedForecast { forecast, .. } in forecasts {
            all.position_m.extend(forecast.position_m);
            all.tension_n.extend(forecast.tension_n);
        }
        all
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
    /// The errors over all the forecasts, if there are any.
    pub fn of(forecasts: Vec<JudgedForecast>) -> Option<Self> {
        (!forecasts.is_empty()).then(|| Forecast::joined(forecasts).errors(HORIZON_S))
    }

    /// Whether these errors are significantly and materially worse than `other` in either sensor.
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

    /// Makes consecutive forecasts over all the time that the floater was free. Returns `None` if no forecast
    /// fits.
    pub fn of_run(history: &History, built: &Bench) -> Option<Self> {
        let physics = physics_of_twin(built);
        let starts_s: Vec<_> = Self::starts_s(history, &physics).collect();
        let forecasts: Vec<_> = starts_s
            .into_par_iter()
            .filter_map(|from_s| JudgedForecast::new(history, built, from_s))
            .collect();
        let (count, agreement) = (forecasts.len(), Agreement::of(&forecasts, &physics, Noise::of(built)));
        let samples = Forecast::joined(forecasts);
        (count > 0).then(|| Self {
            forecasts: count,
            errors: samples.errors(HORIZON_S),
            by_horizon: (1..=HORIZONS)
                .map(|part| samples.errors(HORIZON_S * part as f64 / HORIZONS as f64))
                .collect(),
            verdict: agreement,
            samples,
        })
    }

    /// The times at which forecasts begin, one after another.
    pub fn starts_s(history: &History, physics: &Physics) -> impl Iterator<Item = f64> {
        history.tiles(physics.lead_s() + ANCHOR_S, HORIZON_S).map(|[from_s, _]| from_s)
    }

    /// The time that the forecasts cover, if they show that the twin describes the bench.
    pub fn explained_s(&self) -> Option<f64> {
        self.verdict.filter(Agreement::is_good).map(|_| self.forecasts as f64 * HORIZON_S)
    }

    /// The cells under [`Self::HEADINGS`].
    pub fn rows(&self) -> impl Iterator<Item = Vec<String>> {
        let row = |errors: &PredictionErrors| {
            [quantity(errors.horizon_s, "s")].into_iter().chain(errors.cells()).collect()
        };
        self.by_horizon.iter().map(row)
    }

    /// Converts the times to run time. `zero_s` is the loop's clock at time zero.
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
            @if let Some(verdict) = &self.verdict { p.warning[!verdict.is_good()] { "Over the whole run, " (verdict) "." } }
            (table(html! { th { (ahead) } th.number { (position) } th.number { (tension) } }, rows))
            div.pair {
                (chart("Distance from the forecast", "m", position_m))
                (chart("Measured − forecast tension", "N", tension_n))
            }
        }
    }
}
