//! The fit from beginning to end, and its result.

use rayon::prelude::*;
use serde::{Serialize, Serializer};
use strum::IntoEnumIterator;

use super::parameter::{Parameter, offsets_between, physics_at};
use super::spans::{RunSpan, TooLittleData, WINDOW_S, divide};
use super::{guess, interval, shooting};
use crate::plants::twin::check_solver;
use crate::plants::twin::reduced::{History, Noise, Physics};
use crate::settings::Bench;
use crate::workflows::prediction::{Forecast, Prediction, PredictionErrors};

/// Into how many pieces each round cuts a window. Short pieces forgive a ring that is out of step.
const ROUNDS: [usize; 4] = [3, 3, 1, 1];
/// The least density that is written, since a bench file cannot have a weightless tether.
const LIGHTEST_KG_M3: f64 = 1e-6;

/// One parameter's value before and after the fit.
#[derive(Debug, Serialize)]
pub struct FittedParameter {
    #[serde(skip)]
    pub parameter: Parameter,
    /// Its key in a bench file.
    pub key: Option<&'static str>,
    pub before: f64,
    /// The fitted value. Null if the runs do not determine it.
    pub value: Option<f64>,
    /// The 95% confidence interval.
    pub interval: Option<[f64; 2]>,
}

/// The fitted parameters, and how well the twin predicts with them.
#[derive(Debug, Serialize)]
pub struct Identification {
    #[serde(serialize_with = "by_name")]
    pub parameters: Vec<FittedParameter>,
    pub fitted_s: f64,
    pub left_out_s: f64,
    /// The twin's prediction error on what was left out of the fit.
    pub before: Option<PredictionErrors>,
    pub after: Option<PredictionErrors>,
    /// The described bench, with every determined parameter changed.
    #[serde(skip)]
    pub bench: Bench,
}

fn by_name<S: Serializer>(estimates: &[FittedParameter], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(estimates.iter().map(|estimate| (estimate.parameter.spec().name, estimate)))
}

/// Fits the parameters to the runs, starting from the `described` bench.
///
/// `timing_s` is how well the runs tell when a leg moved, which limits how well any delay can be
/// known. `progress` is told how much is done, from 0 to 1.
pub fn identify(
    described: &Bench,
    runs: &[History],
    timing_s: f64,
    progress: &dyn Fn(f64),
) -> Result<Identification, TooLittleData> {
    let before = Physics::of(described);
    let (fitted, left_out) = divide(runs, &before)?;
    let mut offsets = offsets_between(&before, &guess::first_guess(&before, &fitted));
    // A wrong model misses the tension by far more than the load cell's noise.
    let mut noise = Noise { tension_n: 10.0 * Noise::of(described).tension_n, ..Noise::of(described) };
    let mut shots = Vec::new();
    for (round, pieces) in ROUNDS.into_iter().enumerate() {
        let physics = physics_at(&before, &offsets);
        let windows: Vec<_> = fitted.iter().flat_map(|span| span.windows(pieces, &physics)).collect();
        shooting::ShootingResult { offsets, noise, shots } = shooting::fit(&windows, &before, offsets, noise);
        progress((round + 1) as f64 / (ROUNDS.len() + 1) as f64);
    }

    let (found, half_widths) = (physics_at(&before, &offsets), interval::half_widths(&shots));
    let estimate = |parameter: Parameter| {
        let spec = parameter.spec();
        let half_width = (half_widths[parameter as usize] * spec.prior_width).hypot(spec.model_error);
        let half_width = if parameter.is_delay() { half_width.hypot(timing_s) } else { half_width };
        FittedParameter::new(parameter, &before, &found, half_width)
    };
    let parameters: Vec<_> = Parameter::iter().map(estimate).collect();
    let bench = with_estimates(described, &parameters);
    Ok(Identification {
        fitted_s: fitted.len() as f64 * WINDOW_S,
        left_out_s: left_out.len() as f64 * WINDOW_S,
        before: errors_on(&left_out, described),
        after: errors_on(&left_out, &bench),
        parameters,
        bench,
    })
}

impl FittedParameter {
    fn new(parameter: Parameter, before: &Physics, found: &Physics, half_width: f64) -> Self {
        let spec = parameter.spec();
        let value = parameter.of(found);
        let possible = |value: f64| if parameter.is_signed() { value } else { value.max(0.0) };
        // A negative delay is a sign of a poor fit, and no measurement.
        let is_determined =
            half_width <= spec.max_half_width && possible(value) - value <= spec.max_half_width;
        Self {
            parameter,
            key: spec.key,
            before: parameter.of(before),
            value: is_determined.then(|| possible(value)),
            interval: is_determined
                .then(|| [-half_width, half_width].map(|by| possible(parameter.moved(value, by)))),
        }
    }
}

fn with_estimates(described: &Bench, estimates: &[FittedParameter]) -> Bench {
    let mut physics = Physics::of(described);
    for estimate in estimates.iter().rev() {
        estimate.value.into_iter().for_each(|value| estimate.parameter.set(&mut physics, value));
    }
    let mut bench = described.clone();
    bench.tether.youngs_modulus_pa = physics.axial_rigidity_n / bench.tether.area_m2();
    bench.tether.length_m = physics.length_m;
    bench.tether.damping_ratio = physics.damping_ratio;
    bench.tether.density_kg_m3 = physics.density_kg_m3.max(LIGHTEST_KG_M3);
    bench.floater.mass_kg = physics.mass_kg;
    bench.table.lag_s = physics.lag_s;
    bench.table.level_offset_deg = physics.level_offset_deg;
    bench.camera.model.delay_s = physics.camera_delay_s;
    bench.load_cell.model.delay_s = physics.load_delay_s;
    bench
}

/// The twin's prediction error over the spans. `None` if it cannot simulate this bench.
fn errors_on(spans: &[RunSpan], bench: &Bench) -> Option<PredictionErrors> {
    check_solver(bench)
        .inspect_err(|problem| tracing::warn!("the twin cannot check the fit: {problem}"))
        .ok()?;
    let forecast = |RunSpan { history, span_s }: &RunSpan| {
        let mut built = bench.clone();
        built.tether.attached = history.believed.tether.attached;
        Forecast::new(history, &built, span_s[0])
    };
    Some(Prediction::of(spans.par_iter().filter_map(forecast).collect())?.errors)
}
