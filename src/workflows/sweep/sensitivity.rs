//! Sensitivity analysis: groups the runs by each parameter's value, to show which parameters matter.

use std::collections::BTreeMap;

use serde::Serialize;

use super::parameter::VariedSetting;
use super::rows::{RunOutcome, SweepRow};
use super::statistics::{Moments, PassRate, explained, pooled_variance};
use super::values::{Draw, ValueSource};

/// The most grid points that are used to estimate the scatter between repeats.
const MAX_GRID_POINTS: usize = 10_000;

/// How much one varied setting affects the margin.
#[derive(Debug, Serialize)]
pub struct Sensitivity {
    pub key: String,
    /// The fraction of the margin's variance that this parameter explains by itself.
    pub influence: Option<f64>,
    pub groups: Vec<ValueGroup>,
}

/// The runs in which a setting had one value, or one range of values.
#[derive(Debug, Serialize)]
pub struct ValueGroup {
    /// The value, or the range of values.
    pub label: String,
    /// The mean of the values. Null unless they are numbers.
    pub mean_value: Option<f64>,
    pub runs: u64,
    pub pass_rate: Option<PassRate>,
    pub mean_margin: f64,
    pub margin_range: [f64; 2],
}

/// Running statistics of the margin, grouped by each setting's value. Their size does not grow with the
/// number of runs.
pub struct SensitivityBins {
    margins: Moments,
    bins: Vec<BTreeMap<usize, Bin>>,
    is_grid: Vec<bool>,
    /// The margins at each point of the grid, which differ only by chance.
    points: BTreeMap<Vec<usize>, Moments>,
}

/// The running statistics of a [`ValueGroup`].
struct Bin {
    first: String,
    is_mixed: bool,
    values: Moments,
    value_range: [f64; 2],
    passes: u64,
    margins: Moments,
    margin_range: [f64; 2],
}

const EMPTY: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];

impl SensitivityBins {
    pub fn new(parameters: &[VariedSetting]) -> Self {
        Self {
            margins: Moments::default(),
            bins: parameters.iter().map(|_| BTreeMap::new()).collect(),
            is_grid: parameters
                .iter()
                .map(|parameter| matches!(parameter.source, ValueSource::Grid(_)))
                .collect(),
            points: BTreeMap::new(),
        }
    }

    pub fn add(&mut self, row: &SweepRow, draws: &[Draw]) {
        let passed = row.verdict == RunOutcome::Pass;
        // Clamp the margin, so that one run that diverges does not dominate the analysis.
        let margin = row.margin.unwrap_or(if passed { 1.0 } else { -1.0 }).max(-1.0);
        self.margins.add(margin);
        let levels = draws.iter().zip(&self.is_grid).filter(|(_, is_grid)| **is_grid);
        let point: Vec<_> = levels.map(|(draw, _)| draw.bin).collect();
        if self.points.len() < MAX_GRID_POINTS || self.points.contains_key(&point) {
            self.points.entry(point).or_default().add(margin);
        }
        for (bins, draw) in self.bins.iter_mut().zip(draws) {
            bins.entry(draw.bin).or_insert_with(|| Bin::new(&draw.text)).add(&draw.text, passed, margin);
        }
    }

    /// Each setting's sensitivity, the most influential first.
    pub fn conclude(self, parameters: &[VariedSetting]) -> Vec<Sensitivity> {
        // On a grid each value is paired with the same values of the other settings, so their effect is not
        // random.
        let is_all_grid = self.is_grid.iter().all(|is_grid| *is_grid);
        let grid_chance = pooled_variance(self.points.into_values()).or(is_all_grid.then_some(0.0));
        let chance = |parameter: &VariedSetting| {
            grid_chance.filter(|_| matches!(parameter.source, ValueSource::Grid(_)))
        };
        let conclude = |(parameter, bins): (&VariedSetting, BTreeMap<usize, Bin>)| Sensitivity {
            key: parameter.key.clone(),
            influence: explained(self.margins, bins.values().map(|bin| bin.margins), chance(parameter)),
            groups: bins.into_values().map(Bin::conclude).collect(),
        };
        let mut all: Vec<_> = parameters.iter().zip(self.bins).map(conclude).collect();
        all.sort_by(|a, b| b.influence.unwrap_or(0.0).total_cmp(&a.influence.unwrap_or(0.0)));
        all
    }
}

impl Bin {
    fn new(text: &str) -> Self {
        let (values, margins) = Default::default();
        Self {
            first: text.to_owned(),
            is_mixed: false,
            values,
            value_range: EMPTY,
            passes: 0,
            margins,
            margin_range: EMPTY,
        }
    }

    fn add(&mut self, text: &str, passed: bool, margin: f64) {
        let widened = |[low, high]: [f64; 2], value: f64| [low.min(value), high.max(value)];
        self.is_mixed |= text != self.first;
        if let Some(value) = text.parse().ok().filter(|value: &f64| value.is_finite()) {
            self.values.add(value);
            self.value_range = widened(self.value_range, value);
        }
        self.passes += u64::from(passed);
        self.margins.add(margin);
        self.margin_range = widened(self.margin_range, margin);
    }

    fn conclude(self) -> ValueGroup {
        let (runs, [low, high]) = (self.margins.count, self.value_range);
        let mean_value = (self.values.count == runs).then_some(self.values.mean);
        let label = match (self.is_mixed, mean_value) {
            (false, _) => self.first,
            (true, Some(_)) => format!("{low} to {high}"),
            (true, None) => format!("{} and others", self.first),
        };
        ValueGroup {
            label,
            mean_value,
            runs,
            pass_rate: PassRate::new(self.passes, runs),
            mean_margin: self.margins.mean,
            margin_range: self.margin_range,
        }
    }
}
