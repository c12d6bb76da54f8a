//! Cuts runs into the spans that are fitted, and those that are held out to validate the fit.

use crate::plants::twin::reduced::{History, Physics, Window};

/// The length of a span: two periods of the reference bench's tether.
pub const WINDOW_S: f64 = 1.5;
const FEWEST_WINDOWS: usize = 5;
/// The most windows that are used. From longer runs, those that differ most from each other are chosen.
const MOST_WINDOWS: usize = 240;
const FEATURES: usize = 10;
/// The smallest range of each feature. Less variation than this over a whole run is noise.
const LEAST_RANGES: [f64; FEATURES] = [0.01, 0.005, 0.01, 0.005, 0.002, 0.002, 0.002, 0.002, 0.02, 0.01];

/// A stretch of one run.
#[derive(Clone, Copy)]
pub struct RunSpan<'a> {
    pub history: &'a History,
    pub span_s: [f64; 2],
}

#[derive(Debug, thiserror::Error)]
#[error(
    "only {usable_s} s are of use, with the bench armed and without a fault, and the floater in view and clear \
     of the rails; a fit needs {} s, so record `tiptilt run identify`",
    FEWEST_WINDOWS as f64 * WINDOW_S
)]
pub struct TooLittleData {
    usable_s: f64,
}

/// Divides the runs into the windows to fit and those to hold out.
pub fn divide<'a>(
    runs: &'a [History],
    physics: &Physics,
) -> Result<(Vec<RunSpan<'a>>, Vec<RunSpan<'a>>), TooLittleData> {
    // Leaves room for a delay that turns out longer than described.
    let first_s = physics.lead_s() + 0.1;
    let spans = runs
        .iter()
        .flat_map(|history| history.tiles(first_s, WINDOW_S).map(move |span_s| RunSpan { history, span_s }));
    let spans: Vec<_> = spans.filter(|span| span.is_clear(physics)).collect();
    if spans.len() < FEWEST_WINDOWS {
        return Err(TooLittleData { usable_s: spans.len() as f64 * WINDOW_S });
    }
    let (mut fitted, mut left_out) = (Vec::new(), Vec::new());
    for (index, span) in most_varied(spans).iter().enumerate() {
        if index % 4 == 2 { &mut left_out } else { &mut fitted }.push(*span);
    }
    Ok((fitted, left_out))
}

/// Selects spans by farthest-point sampling: each is the least like any chosen so far. An hour of holding
/// still then contributes little, and a few seconds of excitation are all kept.
fn most_varied(spans: Vec<RunSpan<'_>>) -> Vec<RunSpan<'_>> {
    if spans.len() <= MOST_WINDOWS {
        return spans;
    }
    let features: Vec<_> = spans.iter().map(RunSpan::features).collect();
    let ranges: [f64; FEATURES] = std::array::from_fn(|index| {
        let values = || features.iter().map(|own| own[index]);
        (values().fold(f64::MIN, f64::max) - values().fold(f64::MAX, f64::min)).max(LEAST_RANGES[index])
    });
    let (mut distances, mut picked, mut next) = (vec![f64::INFINITY; spans.len()], Vec::new(), 0);
    while picked.len() < MOST_WINDOWS {
        picked.push(next);
        for (distance, own) in distances.iter_mut().zip(&features) {
            let apart =
                (0..FEATURES).map(|index| ((own[index] - features[next][index]) / ranges[index]).powi(2));
            *distance = distance.min(apart.sum());
        }
        distances[next] = -1.0;
        next =
            (0..spans.len()).max_by(|one, other| distances[*one].total_cmp(&distances[*other])).unwrap_or(0);
    }
    picked.sort_unstable();
    picked.into_iter().map(|index| spans[index]).collect()
}

impl<'a> RunSpan<'a> {
    /// The mean and the spread of x, y, roll, pitch and the tension.
    fn features(&self) -> [f64; FEATURES] {
        let (poses, loads) = (self.history.poses(self.span_s), self.history.loads(self.span_s));
        let legs_rad = |axis: usize| {
            poses.iter().map(|pose| self.history.input(pose.at_s, 0.0).legs_rad[axis]).collect()
        };
        let position_m = |axis: usize| poses.iter().map(|pose| pose.value[axis]).collect();
        let series: [Vec<f64>; 5] = [
            position_m(0),
            position_m(1),
            legs_rad(0),
            legs_rad(1),
            loads.iter().map(|load| load.value).collect(),
        ];
        std::array::from_fn(|index| {
            let (values, count) = (&series[index / 2], series[index / 2].len().max(1) as f64);
            let mean = values.iter().sum::<f64>() / count;
            let spread = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
            [mean, spread][index % 2]
        })
    }

    fn is_clear(&self, physics: &Physics) -> bool {
        let poses = self.history.poses(self.span_s);
        let seen_s = poses.first().zip(poses.last()).map_or(0.0, |(first, last)| last.at_s - first.at_s);
        seen_s > WINDOW_S / 2.0 && !poses.iter().any(|pose| physics.is_near_a_rail(pose.value))
    }

    pub fn windows(self, pieces: usize, physics: &Physics) -> impl Iterator<Item = Window<'a>> {
        let edge_s = move |piece: usize| self.span_s[0] + WINDOW_S * piece as f64 / pieces as f64;
        (0..pieces)
            .filter_map(move |piece| Window::new(self.history, [edge_s(piece), edge_s(piece + 1)], physics))
    }
}
