//! Fits a bench's physical parameters to recordings of it.
//!
//! The runs are cut into windows, of which every fourth is left out. A regression gives a first
//! guess, and multiple shooting refines it, on short windows and then on whole ones. The whole twin
//! then forecasts the windows that were left out, with the old parameters and with the new.

mod bench_file;
mod guess;
mod interval;
mod parameter;
mod shooting;

use rayon::prelude::*;
use serde::{Serialize, Serializer};
use strum::IntoEnumIterator;

pub use bench_file::{draft_from, draft_of};
pub use parameter::Parameter;

use super::prediction::{Errors, Forecast, Prediction};
use crate::plants::twin::check_solver;
use crate::plants::twin::reduced::{History, Noise, Physics, Window};
use crate::settings::Bench;
use parameter::{offsets_between, physics_at};

/// Two rings of the reference bench.
const WINDOW_S: f64 = 1.5;
const FEWEST_WINDOWS: usize = 5;
/// Of longer runs, this many windows are taken, evenly spread.
const MOST_WINDOWS: usize = 400;
/// Into how many pieces each round cuts a window. Short pieces forgive a ring that is out of step.
const ROUNDS: [usize; 4] = [3, 3, 1, 1];
/// A bench file cannot have a tether that weighs nothing at all.
const LIGHTEST_KG_M3: f64 = 1e-6;

/// A stretch of one run.
#[derive(Clone, Copy)]
struct Tile<'a> {
    history: &'a History,
    span_s: [f64; 2],
}

#[derive(Debug, Serialize)]
pub struct Estimate {
    #[serde(skip)]
    pub parameter: Parameter,
    /// Where a bench file has it.
    pub key: Option<&'static str>,
    pub before: f64,
    /// Null if the runs do not determine it.
    pub value: Option<f64>,
    /// At 95%.
    pub interval: Option<[f64; 2]>,
}

#[derive(Debug, Serialize)]
pub struct Identification {
    #[serde(serialize_with = "by_name")]
    pub parameters: Vec<Estimate>,
    pub fitted_s: f64,
    pub left_out_s: f64,
    /// The twin's prediction error on what was left out of the fit.
    pub before: Option<Errors>,
    pub after: Option<Errors>,
    /// The described bench, with every determined parameter changed.
    #[serde(skip)]
    pub bench: Bench,
}

fn by_name<S: Serializer>(estimates: &[Estimate], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(estimates.iter().map(|estimate| (estimate.parameter.facts().name, estimate)))
}

/// `described` is where the fit starts. `timing_s` is how well the runs tell when a leg moved, which
/// no delay can be known better than. `progress` is told how much is done, from 0 to 1. The error
/// says why the runs are of no use.
pub fn identify(
    described: &Bench,
    runs: &[History],
    timing_s: f64,
    progress: &dyn Fn(f64),
) -> Result<Identification, String> {
    let before = Physics::of(described);
    let (fitted, left_out) = divide(runs, &before)?;
    let mut offsets = offsets_between(&before, &guess::first_guess(&before, &fitted));
    // A wrong model misses the tension by far more than the load cell's noise.
    let mut noise = Noise { tension_n: 10.0 * Noise::of(described).tension_n, ..Noise::of(described) };
    let mut shots = Vec::new();
    for (round, pieces) in ROUNDS.into_iter().enumerate() {
        let physics = physics_at(&before, &offsets);
        let windows: Vec<_> = fitted.iter().flat_map(|tile| tile.windows(pieces, &physics)).collect();
        shooting::Fit { offsets, noise, shots } = shooting::fit(&windows, &before, offsets, noise);
        progress((round + 1) as f64 / (ROUNDS.len() + 1) as f64);
    }

    let (found, half_widths) = (physics_at(&before, &offsets), interval::half_widths(&shots));
    let estimate = |parameter: Parameter| {
        let facts = parameter.facts();
        let reach = (half_widths[parameter as usize] * facts.doubt).hypot(facts.finest);
        let reach = if parameter.is_delay() { reach.hypot(timing_s) } else { reach };
        Estimate::new(parameter, &before, &found, reach)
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

/// The windows to fit, and those to leave out.
fn divide<'a>(runs: &'a [History], physics: &Physics) -> Result<(Vec<Tile<'a>>, Vec<Tile<'a>>), String> {
    // Leaves room for a delay that turns out longer than described.
    let first_s = physics.lead_s() + 0.1;
    let tiles = runs
        .iter()
        .flat_map(|history| history.tiles(first_s, WINDOW_S).map(move |span_s| Tile { history, span_s }));
    let tiles: Vec<_> = tiles.filter(|tile| tile.is_clear(physics)).collect();
    if tiles.len() < FEWEST_WINDOWS {
        return Err(format!(
            "only {} s are of use, with the bench armed and without a fault, and the floater in view and clear of the rails; a fit needs {} s, so record `tiptilt run identify`",
            tiles.len() as f64 * WINDOW_S,
            FEWEST_WINDOWS as f64 * WINDOW_S
        ));
    }
    let (mut fitted, mut left_out) = (Vec::new(), Vec::new());
    for (index, tile) in tiles.iter().step_by(tiles.len().div_ceil(MOST_WINDOWS)).enumerate() {
        if index % 4 == 2 { &mut left_out } else { &mut fitted }.push(*tile);
    }
    Ok((fitted, left_out))
}

impl<'a> Tile<'a> {
    fn is_clear(&self, physics: &Physics) -> bool {
        let poses = self.history.poses(self.span_s);
        let seen_s = poses.first().zip(poses.last()).map_or(0.0, |(first, last)| last.at_s - first.at_s);
        seen_s > WINDOW_S / 2.0 && !poses.iter().any(|pose| physics.is_near_a_rail(pose.value))
    }

    fn windows(self, pieces: usize, physics: &Physics) -> impl Iterator<Item = Window<'a>> {
        let edge_s = move |piece: usize| self.span_s[0] + WINDOW_S * piece as f64 / pieces as f64;
        (0..pieces)
            .filter_map(move |piece| Window::new(self.history, [edge_s(piece), edge_s(piece + 1)], physics))
    }
}

impl Estimate {
    /// `reach` is that of the interval, to either side.
    fn new(parameter: Parameter, before: &Physics, found: &Physics, reach: f64) -> Self {
        let facts = parameter.facts();
        let value = parameter.of(found);
        let possible = |value: f64| if parameter.is_signed() { value } else { value.max(0.0) };
        // A negative delay is a sign of a poor fit, and no measurement.
        let is_determined = reach <= facts.coarsest && possible(value) - value <= facts.coarsest;
        Self {
            parameter,
            key: facts.key,
            before: parameter.of(before),
            value: is_determined.then(|| possible(value)),
            interval: is_determined.then(|| [-reach, reach].map(|by| possible(parameter.moved(value, by)))),
        }
    }
}

fn with_estimates(described: &Bench, estimates: &[Estimate]) -> Bench {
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

/// `None` if the twin cannot simulate this bench.
fn errors_on(tiles: &[Tile], bench: &Bench) -> Option<Errors> {
    check_solver(bench)
        .inspect_err(|problem| tracing::warn!("the twin cannot check the fit: {problem}"))
        .ok()?;
    let forecast = |Tile { history, span_s }: &Tile| {
        let mut built = bench.clone();
        built.tether.attached = history.believed.tether.attached;
        Forecast::new(history, &built, span_s[0])
    };
    Some(Prediction::of(tiles.par_iter().filter_map(forecast).collect())?.errors)
}
