//! Finds where a tracker wrote zeros for a body that it had lost.

use super::layout::PlacedColumn;
use crate::recording::Log;
use crate::signals::Signal;

/// A step counts as a jump if it is this many times faster than the neighbouring motion.
const JUMP_RATIO: f64 = 4.0;
/// The smallest step that counts as a jump. A smaller one may be noise or rounding.
const MIN_JUMP_M: f64 = 0.0025;
/// The number of samples from which the neighbouring motion is estimated.
const NEIGHBOURS: usize = 4;

/// A timed position, relative to the point at which its cells would be zero.
#[derive(Clone, Copy)]
struct Fix {
    t_s: f64,
    position_m: [f64; 2],
}

impl Fix {
    fn is_zero(&self) -> bool {
        self.position_m == [0.0; 2]
    }

    fn distance_m(&self, other: &Self) -> f64 {
        (self.position_m[0] - other.position_m[0]).hypot(self.position_m[1] - other.position_m[1])
    }

    fn speed_m_s(&self, other: &Self) -> f64 {
        self.distance_m(other) / (self.t_s - other.t_s).abs()
    }
}

/// Erases the pose in each stretch of zeros that begins or ends with a jump, and adds a warning.
pub fn erase_lost_poses(log: &mut Log, columns: &[PlacedColumn]) {
    let lost_s = lost_spans_s(log, columns);
    let Some([first_s, _]) = lost_s.first() else { return };
    log.warnings.push(format!(
        "the position jumps to or from zero, which counts as a lost body and leaves a gap: {}, the first at {first_s:.2} s",
        lost_s.len()
    ));
    [Signal::X, Signal::Y, Signal::Yaw].into_iter().for_each(|signal| log.erase(signal, &lost_s));
}

fn lost_spans_s(log: &Log, columns: &[PlacedColumn]) -> Vec<[f64; 2]> {
    let axis =
        |signal| Some((log.series(signal)?, columns.iter().find(|column| column.signal == signal)?.offset));
    let mut axes = [Signal::X, Signal::Y].into_iter().filter_map(axis);
    let (Some((along, along_zero_m)), across) = (axes.next(), axes.next()) else { return Vec::new() };
    if along.samples().all(|[_, along_m]| along_m != along_zero_m) {
        return Vec::new();
    }
    let mut across = across.as_ref().map(|(series, zero_m)| (series.cursor(), zero_m));
    let fixes = along.samples().filter_map(|[t_s, along_m]| {
        let across_m = across.as_mut().map_or(Some(0.0), |(at, zero_m)| Some(at(t_s)? - **zero_m))?;
        Some(Fix { t_s, position_m: [along_m - along_zero_m, across_m] })
    });
    let fixes: Vec<_> = fixes.collect();
    let (mut lost_s, mut start) = (Vec::new(), 0);
    for stretch in fixes.chunk_by(|a, b| a.is_zero() == b.is_zero()) {
        let (first, last, end) = (&stretch[0], &stretch[stretch.len() - 1], start + stretch.len());
        if first.is_zero()
            && (is_jump(first, fixes[..start].iter().rev()) || is_jump(last, fixes[end..].iter()))
        {
            lost_s.push([first.t_s, last.t_s]);
        }
        start = end;
    }
    lost_s
}

/// Whether the step between `zero` and its neighbour is a jump. `beyond` runs away from `zero`, forward or
/// backward in time.
fn is_jump<'a>(zero: &Fix, beyond: impl Iterator<Item = &'a Fix>) -> bool {
    let seen: Vec<_> = beyond.filter(|fix| !fix.is_zero()).take(NEIGHBOURS).collect();
    let usual_m_s = seen.windows(2).map(|pair| pair[0].speed_m_s(pair[1])).fold(0.0, f64::max);
    seen.len() > 1
        && seen[0].distance_m(zero) > MIN_JUMP_M
        && seen[0].speed_m_s(zero) > JUMP_RATIO * usual_m_s
}
