//! A bench's run-to-run scatter.

use super::pair::SignalPair;
use crate::recording::{Log, Series, difference};
use crate::report::Curve;

/// The scatter of one signal over A and its repeats.
pub struct RepeatScatter {
    /// The RMSE to expect between two repeats: √2 times their pooled standard deviation.
    pub rmse: f64,
    /// The lowest and highest value at each time.
    pub range: [Curve; 2],
}

/// Measures the scatter. Each repeat comes with its offset from A. Returns `None` if no repeat overlaps A.
pub fn scatter(
    SignalPair { signal, a, .. }: &SignalPair,
    repeats: &[(&Log, f64)],
    span_s: [f64; 2],
) -> Option<RepeatScatter> {
    let series: Vec<(Series, f64)> =
        repeats.iter().filter_map(|(log, offset_s)| Some((log.series(*signal)?, *offset_s))).collect();
    if series.is_empty() {
        return None;
    }
    let mut cursors: Vec<_> = series.iter().map(|(series, offset_s)| (series.cursor(), offset_s)).collect();
    let (mut squares, mut freedom) = (0.0, 0.0);
    let (mut ranges, mut apart) = (Vec::new(), Vec::new());
    for [t_s, own] in a.with_breaks() {
        apart.clear();
        apart.push(0.0);
        let others = cursors.iter_mut().filter_map(|(at, offset_s)| at(t_s + *offset_s));
        apart.extend(others.map(|other| difference(*signal, other, own)).filter(|by| by.is_finite()));
        let mean = apart.iter().sum::<f64>() / apart.len() as f64;
        squares += apart.iter().map(|by| (by - mean).powi(2)).sum::<f64>();
        freedom += apart.len() as f64 - 1.0;
        ranges.push((t_s, [f64::min, f64::max].map(|pick| own + apart.iter().copied().fold(0.0, pick))));
    }
    let edge = |side: usize| Curve::new(span_s, ranges.iter().map(|(t_s, range)| [*t_s, range[side]]));
    (freedom > 0.0)
        .then(|| RepeatScatter { rmse: (2.0 * squares / freedom).sqrt(), range: [edge(0), edge(1)] })
}
