//! The values that a setting takes in a sweep.

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// The number of bins that a distribution is divided into for its plots.
const BINS: usize = 10;
/// The most distinct values that get a bin each.
const MAX_OWN_BINS: usize = 40;
/// The deciles of the standard normal distribution.
const NORMAL_EDGES: [f64; BINS - 1] =
    [-1.2816, -0.8416, -0.5244, -0.2533, 0.0, 0.2533, 0.5244, 0.8416, 1.2816];

/// A grid of values, or a distribution to draw them from.
#[derive(Debug, Clone, PartialEq)]
pub enum ValueSource {
    Grid(Vec<String>),
    Choice(Vec<String>),
    Uniform {
        low: f64,
        high: f64,
    },
    LogUniform {
        low: f64,
        high: f64,
    },
    Normal {
        mean: f64,
        deviation: f64,
    },
    /// A uniform integer, with both ends included.
    Integer {
        low: f64,
        high: f64,
    },
}

/// A varied setting's value in one run.
pub struct Draw {
    /// The value, exactly as the run receives it.
    pub text: String,
    /// The value's bin. The bins are about equally likely.
    pub bin: usize,
}

impl ValueSource {
    /// The number of points on the grid, which is one for a distribution.
    pub fn grid_size(&self) -> u64 {
        if let Self::Grid(levels) = self { levels.len() as u64 } else { 1 }
    }

    /// The value for one run. A grid returns its `level`, and a distribution draws from `random`.
    pub fn draw(&self, level: usize, random: &mut impl Rng) -> Draw {
        let share: f64 = random.random();
        let nth_of = |count: usize| (share * count as f64) as usize;
        let (text, bin) = match *self {
            Self::Grid(ref levels) => (levels[level].clone(), bin_of(level, levels.len())),
            Self::Choice(ref levels) => {
                let level = nth_of(levels.len());
                (levels[level].clone(), bin_of(level, levels.len()))
            }
            Self::Uniform { low, high } => {
                (number_text(low + (high - low) * share, high - low), nth_of(BINS))
            }
            Self::LogUniform { low, high } => {
                let value = low * (high / low).powf(share);
                (number_text(value, value.min(high - low)), nth_of(BINS))
            }
            Self::Normal { mean, deviation } => {
                let score: f64 = random.sample(StandardNormal);
                let bin = NORMAL_EDGES.partition_point(|edge| *edge < score);
                (number_text(mean + deviation * score, deviation), bin)
            }
            Self::Integer { low, high } => {
                let count = (high - low) as usize + 1;
                ((low + nth_of(count) as f64).to_string(), bin_of(nth_of(count), count))
            }
        };
        Draw { text, bin }
    }
}

fn bin_of(level: usize, count: usize) -> usize {
    if count <= MAX_OWN_BINS { level } else { level * BINS / count }
}

/// The value as text, rounded to about a millionth of `width`. That keeps commands short, and hides the
/// last bits, in which two machines' mathematics libraries may differ.
pub fn number_text(value: f64, width: f64) -> String {
    let decade = |number: f64| number.abs().log10().floor();
    let decimals = (decade(value) - decade(width) + 6.0).min(16.0);
    if value == 0.0 || decimals < 0.0 {
        return "0".to_owned();
    }
    let rounded: f64 = format!("{value:.0$e}", decimals as usize).parse().unwrap_or(value);
    // Whole numbers are printed as integers, for the settings that accept nothing else.
    if (1e-4..1e7).contains(&rounded.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}
