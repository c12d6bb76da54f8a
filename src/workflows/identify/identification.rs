//! The complete identification procedure, and its result.

use rayon::prelude::*;
use serde::{Serialize, Serializer};
use strum::IntoEnumIterator;

use super::coordinates::Coordinates;
use super::fixed::Fixed;
use super::guess;
use super::selection::{self, Dropped, SIGNIFICANT};
use super::shooting::{self, ShootingResult};
use super::spans::{RunSpan, TooLittleData, WINDOW_S, divide};
use crate::plants::hardware::bus_period_s;
use crate::plants::twin::check_solver;
use crate::plants::twin::reduced::{History, Noise, Parameter, Physics};
use crate::settings::Bench;
use crate::workflows::prediction::{Agreement, JudgedForecast, Prediction, PredictionErrors};

/// The number of pieces that each window is cut into in the opening rounds. Short pieces tolerate an
/// oscillation that is out of phase.
const OPENING_ROUNDS: [usize; 3] = [3, 3, 1];
/// How many times wider than usual an interval may be if it excludes the stated value.
const ROUGHER: f64 = 2.5;
/// The half-width allowed for a slow table's lag, as a fraction of that lag.
const LAG_SHARE: f64 = 0.08;
/// How many times noisier than described a sensor may be before that counts against the fit.
const NOISIER: f64 = 3.0;

/// The options of a fit.
#[derive(Debug, Default)]
pub struct FitOptions {
    pub fixed: Fixed,
    /// The uncertainty in when a leg moved, which limits how well any delay can be known.
    pub timing_s: f64,
    /// Whether the runs cover the table densely enough to fit the cubic terms of its shape.
    pub maps_the_top: bool,
}

/// One parameter's value before and after the fit.
#[derive(Debug, Serialize)]
pub struct FittedParameter {
    #[serde(skip)]
    pub parameter: Parameter,
    /// The parameter's key in a bench file.
    pub key: Option<&'static str>,
    pub before: f64,
    /// The fitted or fixed value. Null if the runs do not determine it.
    pub value: Option<f64>,
    /// The 95% confidence interval. Null for a value that was not fitted.
    pub interval: Option<[f64; 2]>,
    /// Whether the user gave the value.
    pub fixed: bool,
}

/// The fitted parameters, and how well the twin predicts with them.
#[derive(Debug, Serialize)]
pub struct Identification {
    /// The parameters. A defect is listed only if it was found or fixed, or if the data contradict the bench
    /// file's value.
    #[serde(serialize_with = "by_name")]
    pub parameters: Vec<FittedParameter>,
    /// The defects that these runs could not have shown.
    pub untested: Vec<&'static str>,
    pub fitted_s: f64,
    pub left_out_s: f64,
    /// The twin's prediction error on the held-out data, before the fit. `after` is the same with the fitted
    /// values.
    pub before: Option<PredictionErrors>,
    pub after: Option<PredictionErrors>,
    /// How well the new bench file predicts all of the runs. Null if no forecast could be made.
    pub verdict: Option<Agreement>,
    /// The described bench, with every determined parameter changed.
    #[serde(skip)]
    pub bench: Bench,
}

fn by_name<S: Serializer>(estimates: &[FittedParameter], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(estimates.iter().map(|estimate| (estimate.parameter.spec().name, estimate)))
}

/// The timing uncertainty of a leg's move, which over a bus is known only to lie between two of its reports.
pub fn report_timing_s(bench: &Bench) -> f64 {
    (bench.period_s() + bus_period_s(bench)) / 2.0
}

/// Fits the parameters to the runs, starting from the `described` bench. `progress` receives the fraction
/// done, from 0 to 1.
pub fn identify(
    described: &Bench,
    runs: &[History],
    options: &FitOptions,
    progress: &dyn Fn(f64),
) -> Result<Identification, TooLittleData> {
    let before = Physics::of(described);
    let (fitted, left_out) = divide(runs, &before)?;
    let is_tethered = runs.iter().any(|run| run.believed.tether.attached);
    let is_free = |parameter: &Parameter| {
        !options.fixed.holds(*parameter)
            && (is_tethered || !parameter.needs_a_tether())
            && (options.maps_the_top || !Parameter::CUBIC.contains(parameter))
    };
    let mut coordinates = Coordinates {
        origin: options.fixed.over(before),
        free: Parameter::iter().filter(is_free).collect(),
        keeps_modulus: options.fixed.keeps_modulus,
    };
    let (fit, dropped) = search(described, &fitted, &mut coordinates, progress);

    let (found, half_widths) =
        (coordinates.physics_at(&fit.offsets), selection::half_widths(&coordinates, &fit));
    let estimate = |parameter: Parameter| {
        let mut estimate = FittedParameter::unknown(parameter, &before);
        if let Some(index) = coordinates.free.iter().position(|free| *free == parameter) {
            let timing_s = if parameter.is_delay() { options.timing_s } else { 0.0 };
            estimate.determine(&before, parameter.of(&found), half_widths[index].hypot(timing_s));
        } else if options.fixed.holds(parameter) {
            (estimate.value, estimate.fixed) = (Some(parameter.of(&found)), true);
        } else if parameter.without_defect(&before).is_some() {
            estimate.value = Some(Some(parameter.of(&found)).filter(|value| *value != estimate.before)?);
        }
        Some(estimate)
    };
    let parameters: Vec<_> = Parameter::iter().filter_map(estimate).collect();
    let bench = with_estimates(described, &parameters);
    // Judge only the values that are saved. An undetermined parameter may have drifted anywhere, and so hide
    // a force.
    let mut written = Physics::of(&bench);
    written.load_zero_n = found.load_zero_n;
    let untested = dropped.iter().filter(|defect| !defect.was_tested);
    Ok(Identification {
        untested: untested.map(|defect| defect.parameter.spec().name).collect(),
        fitted_s: fitted.len() as f64 * WINDOW_S,
        left_out_s: left_out.len() as f64 * WINDOW_S,
        before: errors_on(&left_out, described),
        after: errors_on(&left_out, &bench),
        verdict: verdict(runs, &written, sensor_noise(described, &fitted)),
        parameters,
        bench,
    })
}

/// Fits everything, and then drops defects and fits again until none is left to drop.
fn search(
    described: &Bench,
    spans: &[RunSpan],
    coordinates: &mut Coordinates,
    progress: &dyn Fn(f64),
) -> (ShootingResult, Vec<Dropped>) {
    let round = |pieces: usize, coordinates: &Coordinates, from: ShootingResult| {
        let physics = coordinates.physics_at(&from.offsets);
        let windows: Vec<_> = spans.iter().flat_map(|span| span.windows(pieces, &physics)).collect();
        shooting::fit(&windows, coordinates, from.offsets, from.noise)
    };
    // A wrong model misses the tension by far more than the load cell's noise.
    let noise = Noise { tension_n: 10.0 * Noise::of(described).tension_n, ..Noise::of(described) };
    let offsets = coordinates.offsets_of(&guess::first_guess(&coordinates.origin, spans));
    let mut fit = ShootingResult { offsets, noise, shots: Vec::new() };
    for (done, pieces) in OPENING_ROUNDS.into_iter().enumerate() {
        fit = round(pieces, coordinates, fit);
        progress((done + 1) as f64 / (OPENING_ROUNDS.len() + 3) as f64);
    }
    let mut dropped = Vec::new();
    loop {
        fit = round(1, coordinates, fit);
        let weak = selection::drop_unsupported(&Physics::of(described), coordinates, &mut fit);
        if weak.is_empty() {
            return (fit, dropped);
        }
        dropped.extend(weak);
    }
}

impl FittedParameter {
    fn unknown(parameter: Parameter, before: &Physics) -> Self {
        Self {
            parameter,
            key: parameter.spec().key,
            before: parameter.of(before),
            value: None,
            interval: None,
            fixed: false,
        }
    }

    /// Accepts the fitted value if its interval is narrow enough.
    fn determine(&mut self, before: &Physics, value: f64, half_width: f64) {
        let parameter = self.parameter;
        let for_a_lag_s = if parameter == Parameter::Lag { LAG_SHARE * value.min(self.before) } else { 0.0 };
        let max_half_width = parameter.spec().max_half_width.max(for_a_lag_s);
        let possible = |value: f64| if parameter.is_signed() { value } else { value.max(0.0) };
        // A rough value is better than one that is certainly wrong. The stated value is "no defect", or else
        // the bench file's.
        let stated = parameter.without_defect(before).unwrap_or(self.before);
        let [low, high] = [-half_width, half_width].map(|by| parameter.moved(value, SIGNIFICANT * by));
        let allowed = if (low..high).contains(&stated) { max_half_width } else { ROUGHER * max_half_width };
        // A clearly negative delay indicates a poor fit, and is not a measurement.
        if half_width <= allowed && possible(value) - value <= max_half_width {
            self.value = Some(possible(value));
            self.interval = Some([-half_width, half_width].map(|by| possible(parameter.moved(value, by))));
        }
    }
}

impl Identification {
    /// Whether forecasts were made, and came close to the noise.
    pub fn is_good(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict.is_good())
    }
}

fn with_estimates(described: &Bench, estimates: &[FittedParameter]) -> Bench {
    let (mut physics, mut bench) = (Physics::of(described), described.clone());
    // Go in reverse, so that the length is set before the stiffness.
    for estimate in estimates.iter().rev() {
        estimate.value.into_iter().for_each(|value| estimate.parameter.set(&mut physics, value));
    }
    physics.describe(&mut bench);
    bench
}

/// The sensors' noise: as described, or as measured if that is larger, up to `NOISIER` times. It uses no
/// model, so a poor model cannot inflate it.
fn sensor_noise(described: &Bench, spans: &[RunSpan]) -> Noise {
    let scatter = |series: &dyn Fn(&RunSpan) -> Vec<f64>, stated: f64| {
        let of_span = |span: &RunSpan| {
            let values = series(span);
            Vec::from_iter(
                values.windows(4).map(|four| (four[0] - 3.0 * (four[1] - four[2]) - four[3]).abs()),
            )
        };
        let mut sizes: Vec<_> = spans.iter().flat_map(of_span).collect();
        sizes.sort_by(f64::total_cmp);
        // The median magnitude of white noise's third difference is 0.6745 √20 standard deviations.
        sizes.get(sizes.len() / 2).map_or(stated, |median| (median / 3.016).clamp(stated, NOISIER * stated))
    };
    let stated = Noise::of(described);
    Noise {
        position_m: scatter(
            &|span| span.history.poses(span.span_s).iter().map(|pose| pose.value.y).collect(),
            stated.position_m,
        ),
        tension_n: scatter(
            &|span| span.history.loads(span.span_s).iter().map(|load| load.value).collect(),
            stated.tension_n,
        ),
    }
}

/// Judges a model by forecasting the whole of every run with it.
fn verdict(runs: &[History], physics: &Physics, noise: Noise) -> Option<Agreement> {
    let starts: Vec<_> = runs
        .iter()
        .flat_map(|run| Prediction::starts_s(run, physics).map(move |from_s| (run, from_s)))
        .collect();
    let forecasts = starts
        .into_par_iter()
        .filter_map(|(run, from_s)| JudgedForecast::reduced(run, physics, noise, from_s));
    Agreement::of(&forecasts.collect::<Vec<_>>(), physics, noise)
}

/// The twin's prediction error over the spans. `None` if it cannot simulate this bench.
fn errors_on(spans: &[RunSpan], bench: &Bench) -> Option<PredictionErrors> {
    (bench.validate_physical().and_then(|()| check_solver(bench)))
        .inspect_err(|problem| tracing::warn!("the twin cannot check the fit: {problem}"))
        .ok()?;
    let forecasts = spans.par_iter().filter_map(|span| {
        let mut built = bench.clone();
        built.tether.attached = span.history.believed.tether.attached;
        JudgedForecast::new(span.history, &built, span.span_s[0])
    });
    PredictionErrors::of(forecasts.collect())
}
