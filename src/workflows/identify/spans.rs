//! Cuts runs into the spans that are fitted, and those that are left out to check the fit.

use crate::plants::twin::reduced::{History, Physics, Window};

/// The length of a span: two periods of the reference bench's tether.
pub const WINDOW_S: f64 = 1.5;
const FEWEST_WINDOWS: usize = 5;
/// Of longer runs, this many windows are taken, evenly spread.
const MOST_WINDOWS: usize = 400;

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

/// The windows to fit, and those to leave out.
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
    for (index, span) in spans.iter().step_by(spans.len().div_ceil(MOST_WINDOWS)).enumerate() {
        if index % 4 == 2 { &mut left_out } else { &mut fitted }.push(*span);
    }
    Ok((fitted, left_out))
}

impl<'a> RunSpan<'a> {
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
