//! Fits the table's lag and gain to the floater's free motion under open-loop pulses.
//!
//! For a given lag the floater's path is linear in the gain, so the gain comes from a regression. The lag is
//! found by a search.

use nalgebra::{Matrix2, Matrix4, Vector4};

use super::statistics::median;
use super::trace::{Sample, Tracer};
use crate::controller::estimation::{Lag, LagStep};
use crate::settings::Bench;
use crate::signals::{GRAVITY_M_S2, Vec2, behind_play};

const STEP_S: f64 = 0.004;
/// The shortest lag that is tried. Each of the others is longer by `LAG_RATIO`, up to about 5 s.
const SHORTEST_LAG_S: f64 = 0.01;
const LAG_RATIO: f64 = 1.01;
const LAGS: i32 = 625;
/// The longest flight. Longer ones are split, so that an unnoticed bump spoils little data.
const LONGEST_FLIGHT_S: f64 = 2.0;
const FEWEST_SAMPLES: usize = 8;
/// A flight is discarded as a collision if its mean square error is this many times the median.
const BUMPED: f64 = 4.0;
/// The number of standard deviations in an uncertainty. It is generous because errors are never quite
/// independent.
const SIGMAS: f64 = 4.0;

/// The table's response to its legs, with the uncertainties.
pub struct Response {
    pub lag_s: f64,
    pub lag_uncertainty_s: f64,
    /// The matrix from the reported roll and pitch to the true ones.
    pub gain: Matrix2<f64>,
    pub gain_uncertainty: Matrix2<f64>,
}

/// A flight: consecutive samples during which only the tilt acted along one axis.
struct Flight<'a> {
    axis: usize,
    samples: &'a [Sample],
}

/// The regression for one lag.
struct Regression {
    gain: Matrix2<f64>,
    /// The variance of each gain, for errors of unit variance.
    variances: Matrix2<f64>,
    /// Each flight's sum of squared errors.
    errors_m2: Vec<f64>,
}

impl Response {
    /// Fits the response, or returns `None` without free flights. `is_free` says whether a sample is clear of
    /// the rails and the tether along an axis.
    pub fn fit(bench: &Bench, trace: &Tracer, is_free: impl Fn(usize, &Sample) -> bool) -> Option<Self> {
        let most = (LONGEST_FLIGHT_S * bench.camera.model.rate_hz) as usize + FEWEST_SAMPLES;
        let mut flights = Vec::new();
        for axis in [0, 1] {
            let free = trace.samples.split(|sample| sample.t_s < 0.0 || !is_free(axis, sample));
            let cut =
                free.flat_map(|free| free.chunks(most)).filter(|samples| samples.len() >= FEWEST_SAMPLES);
            flights.extend(cut.map(|samples| Flight { axis, samples }));
        }
        let span_s = [trace.samples.first()?.clock_s, trace.samples.last()?.clock_s];
        let steps = 0..((span_s[1] - span_s[0]) / STEP_S) as u32 + 2;
        let legs_rad: Vec<Vec2> = steps
            .map(|step| trace.history.input(span_s[0] + f64::from(step) * STEP_S, STEP_S).legs_rad.into())
            .collect();
        let search = |flights: &[Flight]| {
            let tried = (0..LAGS).map(|index| SHORTEST_LAG_S * LAG_RATIO.powi(index)).filter_map(|lag_s| {
                Some((lag_s, Regression::of(flights, span_s[0], &paths_m(bench, &legs_rad, lag_s))?))
            });
            let mut tried: Vec<_> = tried.collect();
            tried.sort_by(|one, other| one.1.error_m2().total_cmp(&other.1.error_m2()));
            tried
        };

        let first = search(&flights);
        let errors_m2 = flights.iter().zip(&first.first()?.1.errors_m2);
        let means_m2: Vec<_> =
            errors_m2.map(|(flight, error_m2)| error_m2 / flight.samples.len() as f64).collect();
        let most_m2 = BUMPED * median(means_m2.iter().copied())?.max(1e-10);
        let flights: Vec<_> = flights
            .into_iter()
            .zip(means_m2)
            .filter_map(|(flight, mean_m2)| (mean_m2 <= most_m2).then_some(flight))
            .collect();

        let tried = search(&flights);
        let (lag_s, best) = tried.first()?;
        let noise_m2 =
            best.error_m2() / flights.iter().map(|flight| flight.samples.len() - 3).sum::<usize>() as f64;
        let possible = || {
            tried
                .iter()
                .take_while(|(_, other)| other.error_m2() <= best.error_m2() + SIGMAS.powi(2) * noise_m2)
        };
        let by_lag =
            possible().fold(Matrix2::zeros(), |most, (_, other)| most.sup(&(other.gain - best.gain).abs()));
        Some(Self {
            lag_s: *lag_s,
            lag_uncertainty_s: possible()
                .map(|(other_s, _)| (other_s - lag_s).abs())
                .fold(lag_s * (LAG_RATIO - 1.0), f64::max),
            gain: best.gain,
            gain_uncertainty: best
                .variances
                .zip_map(&by_lag, |variance, by_lag| (SIGMAS * (variance * noise_m2).sqrt()).hypot(by_lag)),
        })
    }
}

/// How far the roll leg alone and the pitch leg alone would have moved a floater, at each step, if their gain were 1.
fn paths_m(bench: &Bench, legs_rad: &[Vec2], lag_s: f64) -> Vec<Vec2> {
    let (step, half_play_rad) = (LagStep::new(lag_s, STEP_S), bench.table.backlash_deg.to_radians() / 2.0);
    let mut lagged = Lag::at_rest(legs_rad[0]);
    let (mut held_rad, mut velocity_m_s, mut position_m) = (legs_rad[0], Vec2::zeros(), Vec2::zeros());
    let follow = |legs_rad: &Vec2| {
        let before_m = position_m;
        lagged.advance(*legs_rad, &step);
        position_m += velocity_m_s * STEP_S;
        held_rad = held_rad.zip_map(&lagged.value, |held, driven| behind_play(held, driven, half_play_rad));
        velocity_m_s += held_rad * (GRAVITY_M_S2 * STEP_S);
        before_m
    };
    legs_rad.iter().map(follow).collect()
}

impl Flight<'_> {
    /// The cross products of the two legs' paths, a constant drift and the floater's path, after removing a
    /// linear trend from each.
    fn products(&self, from_s: f64, paths_m: &[Vec2]) -> Matrix4<f64> {
        let count = self.samples.len() as f64;
        let middle_s = self.samples.iter().map(|sample| sample.clock_s).sum::<f64>() / count;
        let (mut products, mut sum, mut moment, mut spread_s2) =
            (Matrix4::zeros(), Vector4::zeros(), Vector4::zeros(), 0.0);
        for sample in self.samples {
            let steps = ((sample.clock_s - from_s) / STEP_S).max(0.0);
            let index = (steps as usize).min(paths_m.len() - 2);
            let path_m = paths_m[index].lerp(&paths_m[index + 1], steps - index as f64);
            let t_s = sample.clock_s - middle_s;
            // A positive pitch pushes along +x, and a positive roll along −y.
            let moved_m = [1.0, -1.0][self.axis] * sample.position_m[self.axis];
            let terms = Vector4::new(path_m.x, path_m.y, t_s * t_s / 2.0, moved_m);
            products += terms * terms.transpose();
            (sum, moment, spread_s2) = (sum + terms, moment + terms * t_s, spread_s2 + t_s * t_s);
        }
        products - sum * sum.transpose() / count - moment * moment.transpose() / spread_s2
    }
}

impl Regression {
    fn of(flights: &[Flight], from_s: f64, paths_m: &[Vec2]) -> Option<Self> {
        let products: Vec<_> = flights.iter().map(|flight| flight.products(from_s, paths_m)).collect();
        let (mut gain, mut variances, mut errors_m2) =
            (Matrix2::zeros(), Matrix2::zeros(), vec![0.0; flights.len()]);
        for axis in [0, 1] {
            let own = || (0..flights.len()).filter(|index| flights[*index].axis == axis);
            // The small ridge term keeps a gain that no flight determines at zero, with a huge variance.
            let sum = own().fold(Matrix4::identity() * 1e-10, |sum, index| sum + products[index]);
            let inverse = sum.fixed_view::<3, 3>(0, 0).into_owned().try_inverse()?;
            let solution = inverse * sum.fixed_view::<3, 1>(0, 3);
            for leg in [0, 1] {
                (gain[(1 - axis, leg)], variances[(1 - axis, leg)]) = (solution[leg], inverse[(leg, leg)]);
            }
            let weights = solution.push(-1.0);
            own().for_each(|index| errors_m2[index] = weights.dot(&(products[index] * weights)));
        }
        Some(Self { gain, variances, errors_m2 })
    }

    fn error_m2(&self) -> f64 {
        self.errors_m2.iter().sum()
    }
}
