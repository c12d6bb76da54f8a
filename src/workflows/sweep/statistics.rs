//! Margins and pass rates.

use serde::Serialize;

use crate::session::verdict::CheckResult;

/// The 97.5% point of the standard normal distribution.
const Z: f64 = 1.959_963_984_540_054;

/// How far a check's value is inside its bounds, as a fraction of the limit, or of half the band between two
/// limits. It is negative outside them, and `None` where it is undefined, as for a limit of zero.
pub fn margin(check: &CheckResult) -> Option<f64> {
    let value = check.value.filter(|_| check.signal.is_some())?;
    let (inside, scale) = match (check.min, check.max) {
        (Some(min), Some(max)) => ((value - min).min(max - value), (max - min) / 2.0),
        (Some(min), None) => (value - min, min.abs()),
        (None, max) => (max? - value, max?.abs()),
    };
    Some(inside / scale).filter(|margin| margin.is_finite())
}

/// The fraction of a set of runs that passed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct PassRate {
    pub value: f64,
    /// The 95% Wilson interval, which remains valid when every run passes.
    pub interval: [f64; 2],
}

impl PassRate {
    pub fn new(passes: u64, runs: u64) -> Option<Self> {
        let (count, value) = (runs as f64, passes as f64 / runs as f64);
        let pull = Z * Z / count;
        let reach = Z * ((value * (1.0 - value) + pull / 4.0) / count).sqrt();
        let [low, high] = [-reach, reach].map(|reach| (value + pull / 2.0 + reach) / (1.0 + pull));
        let interval = [if passes == 0 { 0.0 } else { low }, if passes == runs { 1.0 } else { high }];
        (runs > 0).then_some(Self { value, interval })
    }
}

/// A running mean and sum of squared deviations.
#[derive(Debug, Clone, Copy, Default)]
pub struct Moments {
    pub count: u64,
    pub mean: f64,
    pub squares: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64) {
        self.count += 1;
        let step = value - self.mean;
        self.mean += step / self.count as f64;
        self.squares += step * (value - self.mean);
    }
}

/// The pooled variance within groups, or `None` if no group has two members.
pub fn pooled_variance(groups: impl Iterator<Item = Moments>) -> Option<f64> {
    let (within, freedom) = groups
        .fold((0.0, 0), |(squares, freedom), group| (squares + group.squares, freedom + group.count - 1));
    (freedom > 0).then(|| within / freedom as f64)
}

/// The fraction of the variance of `all` that lies between its groups, minus what chance alone would give.
/// `chance` is the variance due to chance; the default is all the variance within the groups, which gives
/// Kelley's ε². Returns `None` if nothing varies, or if no group has two members.
pub fn explained(
    all: Moments,
    groups: impl Iterator<Item = Moments> + Clone,
    chance: Option<f64>,
) -> Option<f64> {
    let chance = pooled_variance(groups.clone()).map(|within| chance.unwrap_or(within))?;
    let between = all.squares - groups.clone().map(|group| group.squares).sum::<f64>();
    (all.squares > 0.0).then(|| ((between - (groups.count() - 1) as f64 * chance) / all.squares).max(0.0))
}
