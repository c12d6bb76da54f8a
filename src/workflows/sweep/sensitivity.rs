//! Which parameters matter: each one's runs, grouped by its value.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Parameter;
use super::rows::{Row, Verdict};
use super::spread::Draw;
use super::statistics::{Moments, Rate, explained};

#[derive(Debug, Serialize)]
pub struct Sensitivity {
    pub key: String,
    /// The share of the margin's variance that this parameter explains by itself.
    pub influence: Option<f64>,
    pub groups: Vec<Group>,
}

#[derive(Debug, Serialize)]
pub struct Group {
    /// The value, or the range of values.
    pub label: String,
    /// Null unless the values are numbers.
    pub mean_value: Option<f64>,
    pub runs: u64,
    pub pass_rate: Option<Rate>,
    pub mean_margin: f64,
    pub margin_range: [f64; 2],
}

/// Its size does not grow with the number of runs.
pub struct Survey {
    margins: Moments,
    bins: Vec<BTreeMap<usize, Bin>>,
}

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

impl Survey {
    pub fn new(parameters: usize) -> Self {
        Self { margins: Moments::default(), bins: (0..parameters).map(|_| BTreeMap::new()).collect() }
    }

    pub fn add(&mut self, row: &Row, draws: &[Draw]) {
        let passed = row.verdict == Verdict::Pass;
        // With a floor, one run that blows up does not decide what matters.
        let margin = row.margin.unwrap_or(if passed { 1.0 } else { -1.0 }).max(-1.0);
        self.margins.add(margin);
        for (bins, draw) in self.bins.iter_mut().zip(draws) {
            bins.entry(draw.bin).or_insert_with(|| Bin::new(&draw.text)).add(&draw.text, passed, margin);
        }
    }

    /// The most influential first.
    pub fn conclude(self, parameters: &[Parameter]) -> Vec<Sensitivity> {
        let conclude = |(parameter, bins): (&Parameter, BTreeMap<usize, Bin>)| Sensitivity {
            key: parameter.key.clone(),
            influence: explained(self.margins, bins.values().map(|bin| bin.margins)),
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

    fn conclude(self) -> Group {
        let (runs, [low, high]) = (self.margins.count, self.value_range);
        let mean_value = (self.values.count == runs).then_some(self.values.mean);
        let label = match (self.is_mixed, mean_value) {
            (false, _) => self.first,
            (true, Some(_)) => format!("{low} to {high}"),
            (true, None) => format!("{} and others", self.first),
        };
        Group {
            label,
            mean_value,
            runs,
            pass_rate: Rate::new(self.passes, runs),
            mean_margin: self.margins.mean,
            margin_range: self.margin_range,
        }
    }
}
