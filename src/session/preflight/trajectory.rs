//! A trajectory from a file, cut into pieces that each fit one request.
//!
//! The rows are joined by a curve that does not overshoot them. That curve is sampled evenly for a B-spline,
//! whose derivatives are smooth enough to feed forward.

use std::path::Path;

use super::reach::Reach;
use crate::controller::laws::{Kinematics, trajectory_at};
use crate::controller::scenario::StepReader;
use crate::recording::Log;
use crate::settings::Problem;
use crate::signals::{MAX_WAYPOINTS, Orbit, Signal, Trajectory, Vec2, Waypoint};

const MAX_DURATION_S: f64 = 36_000.0;
/// The least spacing of the control points. Closer ones would turn the rounding of a file's numbers into
/// tilt.
const MIN_SPACING_S: f64 = 0.15;
/// The number of spline spans from the start of one piece to the next. A piece has further spans, in case the
/// next request comes late.
const SPANS_PER_PIECE: usize = 20;
/// How far a path that is too sharp for the table may be rounded off.
const MAX_ROUNDING_M: f64 = 0.003;

/// The pieces of the file's trajectory, each with its time from the start of the step. The first is at zero.
pub fn pieces(
    file: &Path,
    reader: &StepReader,
    reach: &Reach,
    orbit: Orbit,
) -> Result<Vec<(f64, Trajectory)>, Problem> {
    let rows = Rows::read(file).map_err(|error| {
        reader.problem("trajectory", error.to_string(), "give a CSV file with the columns t_s, x_m and y_m")
    })?;
    let period_s = reader.bench.period_s();
    // Whole periods, so that each piece begins exactly on a cycle.
    let on_grid_s = |time_s: f64| (time_s / period_s - 1e-6).ceil() * period_s;
    let finest_s = on_grid_s(MIN_SPACING_S.max(reader.bench.table.lag_s / 2.0));
    let fit = |spacing_s: f64| {
        let pieces = rows.pieces(on_grid_s(rows.times_s[0]), spacing_s);
        reach.path(motions(&pieces, spacing_s).map(|(_, motion)| motion), &orbit).map(|()| pieces)
    };
    let rounded = |spacing_s: f64| {
        let is_near = |(t_s, motion): (f64, Kinematics)| (motion[0] - rows.at(t_s)).norm() < MAX_ROUNDING_M;
        fit(spacing_s).ok().filter(|pieces| motions(pieces, spacing_s).all(is_near))
    };
    fit(finest_s).or_else(|problem| {
        [2.0, 3.0, 4.0].into_iter().find_map(|factor| rounded(factor * finest_s)).ok_or(problem)
    })
}

/// The states along the moving pieces, four to a span, each with its time.
fn motions(pieces: &[(f64, Trajectory)], spacing_s: f64) -> impl Iterator<Item = (f64, Kinematics)> {
    pieces.windows(2).filter(|pair| pair[0].1.spline).flat_map(move |pair| {
        let ((from_s, piece), to_s) = (&pair[0], pair[1].0);
        let count = (4.0 * (to_s - from_s) / spacing_s).ceil().max(1.0) as u32;
        let times_s = (0..=count).map(move |index| (to_s - from_s) * f64::from(index) / f64::from(count));
        times_s.map(move |t_s| (from_s + t_s, trajectory_at(piece, Vec2::zeros(), t_s)))
    })
}

#[derive(Debug, thiserror::Error)]
enum FileError {
    #[error(transparent)]
    Unreadable(#[from] crate::recording::RecordingError),
    #[error("{0} has no {1}")]
    NoColumn(String, Signal),
    #[error("{0} needs at least two rows, and both x_m and y_m in each")]
    Incomplete(String),
    #[error("{0} runs from {1} to {2} s, and must stay within 0 to {MAX_DURATION_S} s")]
    OutOfRange(String, f64, f64),
}

/// The file's rows: at least two positions, in order of time.
struct Rows {
    times_s: Vec<f64>,
    positions_m: Vec<Vec2>,
}

impl Rows {
    fn read(file: &Path) -> Result<Self, FileError> {
        let log = Log::open_plan(file, &[Signal::X, Signal::Y])?;
        log.warnings.iter().for_each(|warning| tracing::warn!("trajectory {}: {warning}", log.name));
        let series = |signal| log.series(signal).ok_or_else(|| FileError::NoColumn(log.name.clone(), signal));
        let (x, y) = (series(Signal::X)?, series(Signal::Y)?);
        let positions_m: Vec<Vec2> = log.path_m().map(Vec2::from).collect();
        if positions_m.len() < 2
            || [&x, &y].iter().any(|series| series.samples().count() != positions_m.len())
        {
            return Err(FileError::Incomplete(log.name));
        }
        match x.span_s() {
            [from_s, to_s] if from_s < 0.0 || to_s > MAX_DURATION_S => {
                Err(FileError::OutOfRange(log.name, from_s, to_s))
            }
            _ => Ok(Self { times_s: x.samples().map(|[t_s, _]| t_s).collect(), positions_m }),
        }
    }

    /// The trajectory's pieces: a wait at the first row until `from_s`, the splines, and a stop at the last
    /// row.
    fn pieces(&self, from_s: f64, spacing_s: f64) -> Vec<(f64, Trajectory)> {
        let last = self.times_s.len() - 1;
        let rest_at = |row: usize| Trajectory::step_to(self.positions_m[row].into());
        let spline_from = |start_s: f64| {
            let control = |index: usize| {
                let after_s = (index as f64 - 2.0) * spacing_s;
                let [before_m, here_m, after_m] =
                    [-1.0, 0.0, 1.0].map(|side| self.at(start_s + after_s + side * spacing_s));
                // A spline cuts inside its control points by a quarter of their second difference.
                Waypoint { after_s, value: (here_m - (before_m - here_m * 2.0 + after_m) / 4.0).into() }
            };
            Trajectory {
                waypoints: (0..MAX_WAYPOINTS).map(control).collect(),
                spline: true,
                ..Trajectory::default()
            }
        };
        let starts_s = (0..).map(|piece| from_s + (piece * SPANS_PER_PIECE) as f64 * spacing_s);
        let splines = starts_s
            .take_while(|start_s| *start_s < self.times_s[last])
            .map(|start_s| (start_s, spline_from(start_s)));
        let wait = (from_s > 0.0).then(|| (0.0, rest_at(0)));
        wait.into_iter().chain(splines).chain([(self.times_s[last], rest_at(last))]).collect()
    }

    /// The cubic Hermite curve through the rows, extrapolated linearly beyond both ends.
    fn at(&self, t_s: f64) -> Vec2 {
        let last = self.times_s.len() - 1;
        let row = self.times_s.partition_point(|row_s| *row_s <= t_s).clamp(1, last) - 1;
        let gap_s = self.gap_s(row);
        let (share, chord_m_s) = ((t_s - self.times_s[row]) / gap_s, self.chord_m_s(row));
        let straight_m = self.positions_m[row] + chord_m_s * (share * gap_s);
        let share = share.clamp(0.0, 1.0);
        let [leaving_m_s, arriving_m_s] = [row, row + 1].map(|row| self.velocity_m_s(row) - chord_m_s);
        straight_m + (leaving_m_s * (1.0 - share) - arriving_m_s * share) * (share * (1.0 - share) * gap_s)
    }

    /// The Fritsch-Butland slope at a row, which keeps the curve monotonic between each two rows.
    fn velocity_m_s(&self, row: usize) -> Vec2 {
        let (before, after) = (row.max(1) - 1, row.min(self.times_s.len() - 2));
        let (before_s, after_s) = (self.gap_s(before), self.gap_s(after));
        let weight = (before_s + 2.0 * after_s) / (3.0 * (before_s + after_s));
        self.chord_m_s(before).zip_map(&self.chord_m_s(after), |before, after| {
            if before * after > 0.0 { 1.0 / (weight / before + (1.0 - weight) / after) } else { 0.0 }
        })
    }

    fn gap_s(&self, row: usize) -> f64 {
        self.times_s[row + 1] - self.times_s[row]
    }

    fn chord_m_s(&self, row: usize) -> Vec2 {
        (self.positions_m[row + 1] - self.positions_m[row]) / self.gap_s(row)
    }
}
