//! Calibrates each leg's direction and gain from the floater's response to small pulses of that leg alone.
//!
//! No loop is closed and the stop does not brake, because on a reversed leg either would push the wrong way.

use nalgebra::Matrix2;

use super::calibration::Calibration;
use super::error::{CalibrationError, Implausible};
use super::overrides::CalibrationOverrides;
use super::response::Response;
use super::statistics::median;
use super::trace::{Sample, Tracer, between};
use super::trial::Procedure;
use crate::controller::estimation::{Model, contact_n};
use crate::plants::hardware::plan::Legs;
use crate::report::number::rounded;
use crate::settings::{Bench, Scenario, Step, Table};
use crate::signals::{Device, Mode, Tilt, Vec2};

/// Each pulse's start, in beats, and its sign. The sequence returns a free floater to its initial position
/// and speed, and one sign or the other moves it off a rail.
const PULSES: [(f64, f64); 6] = [(0.0, 1.0), (1.0, -1.0), (3.0, 1.0), (5.0, -1.0), (7.0, 1.0), (8.0, 0.0)];
const BEATS_PER_LEG: f64 = 9.5;
const BEAT_S: f64 = 0.4;
/// The lag above which the beats are lengthened.
const BRISK_LAG_S: f64 = 0.2;
const RAIL_UNCERTAINTY_M: f64 = 0.02;
/// The distance from a rail within which a bounce may have occurred between two poses.
const RAIL_GAP_M: f64 = 0.002;
const NEARLY_TAUT_M: f64 = 0.01;
/// An axis counts as perpendicular to the tether if the tether's direction has a smaller component than this
/// along it.
const ACROSS: f64 = 0.03;
const MIN_PAIRS: usize = 50;
/// The range of plausible gains, relative to the response that the bench file predicts.
const PLAUSIBLE_GAINS: std::ops::Range<f64> = 0.5..2.0;
const GOOD_GAINS: std::ops::Range<f64> = 0.8..1.25;
const MAX_SKEW_DEG: f64 = 25.0;
/// The smallest gain error that such short pulses can distinguish from other defects. `LEAST_COUPLING` is the
/// same for a coupling.
const LEAST_GAIN_ERROR: f64 = 0.02;
const LEAST_COUPLING: f64 = 0.01;
/// The factor on a rough fit's uncertainty. Such a fit, as on a table that is not level yet, can be off by
/// over twice its estimate.
const ROUGH_FIT_FACTOR: f64 = 3.0;

/// The procedure that pulses each leg in turn.
pub struct LegTest {
    bench: Bench,
    tilt_deg: f64,
    beat_s: f64,
    /// For each leg, the roll and pitch that move it alone.
    pulses_deg: [Vec2; 2],
}

impl LegTest {
    pub fn new(bench: &Bench, legs: &Legs, tilt_deg: f64) -> Self {
        let tilt_rad = |extensions_m| legs.tilt(extensions_m).as_vector_rad();
        let pulse_deg = |extensions_m| (tilt_rad(extensions_m) - tilt_rad([0.0; 2])).normalize() * tilt_deg;
        Self {
            bench: bench.clone(),
            tilt_deg,
            beat_s: BEAT_S * (bench.table.lag_s / BRISK_LAG_S).max(1.0).sqrt(),
            pulses_deg: [[1e-4, 0.0], [0.0, 1e-4]].map(pulse_deg),
        }
    }

    /// Fits the lag and the gain to the floater's free motion.
    pub(super) fn fit(&self, trace: &Tracer) -> Option<Response> {
        let clear_m = [0, 1]
            .map(|axis| -self.clear_m(axis, -1.0, &trace.samples)..self.clear_m(axis, 1.0, &trace.samples));
        let model = Model::of(&self.bench);
        // The slight pull of a nearly taut tether biases the gain, though not the direction.
        let is_near_the_end = |axis: usize, sample: &Sample| {
            let (distance_m, direction) = model.chord(sample.position_m);
            model.tethered
                && distance_m > self.bench.tether.length_m - NEARLY_TAUT_M
                && direction[axis].abs() > ACROSS
        };
        let is_free = |axis: usize, sample: &Sample| {
            clear_m[axis].contains(&sample.position_m[axis])
                && !self.is_pulled(axis, sample)
                && !is_near_the_end(axis, sample)
        };
        Response::fit(&self.bench, trace, is_free)
    }

    /// Changes the entries of `table.gain` that the pulses contradict. `signs` is −1 for a leg that was reversed.
    fn save_gain(&self, response: &Response, signs: Vec2, calibration: &mut Calibration) {
        let by_leg = Matrix2::from_columns(&self.pulses_deg);
        let reversal =
            by_leg * Matrix2::from_diagonal(&signs) * by_leg.try_inverse().unwrap_or_else(Matrix2::identity);
        let (measured, old) = (response.gain * reversal, self.bench.table.gain);
        let doubt = response.gain_uncertainty;
        let is_rough = doubt.max() > LEAST_GAIN_ERROR;
        let is_far_off = |row: usize, column: usize| {
            let error = (measured[(row, column)] - old[row][column]).abs();
            error > ROUGH_FIT_FACTOR * doubt[(row, column)].max(LEAST_GAIN_ERROR)
        };
        let is_trusted = !is_rough || (0..2).any(|row| (0..2).any(|column| is_far_off(row, column)));
        let entry = |row: usize, column: usize| {
            let least = if row == column { LEAST_GAIN_ERROR } else { LEAST_COUPLING };
            let agrees =
                |value: &f64| (measured[(row, column)] - value).abs() <= least.max(doubt[(row, column)]);
            [old[row][column], Table::ideal_gain()[row][column]]
                .into_iter()
                .find(agrees)
                .unwrap_or(rounded(measured[(row, column)], 3))
        };
        let rows =
            |entry: &dyn Fn(usize, usize) -> f64| [0, 1].map(|row| [0, 1].map(|column| entry(row, column)));
        calibration.figure("gain", rows(&|row, column| measured[(row, column)]));
        calibration.figure("gain_uncertainty", rows(&|row, column| doubt[(row, column)]));
        if is_trusted && rows(&entry) != old {
            calibration.change("table.gain", old, rows(&entry));
        }
        if is_rough {
            let note = "The floater was seldom free, so the gain is known only roughly. Repeat this once the table is level.";
            calibration.notes.push(note.to_owned());
        }
    }

    fn start_s(&self, leg: usize) -> f64 {
        leg as f64 * BEATS_PER_LEG * self.beat_s
    }

    /// The floater's acceleration along and across the one expected from this leg, as a fraction of the
    /// expected one.
    fn response(&self, leg: usize, all: &[Sample]) -> Vec2 {
        let expected_m_s2 = Tilt::from_degrees(self.pulses_deg[leg].into()).acceleration_m_s2();
        let along = expected_m_s2.normalize();
        let samples = between(all, self.start_s(leg), self.start_s(leg + 1));
        let half = (samples.len() as f64 / BEATS_PER_LEG / 2.0).max(1.0) as usize;
        let response = Vec2::from_fn(|axis, _| {
            let clear_m = -self.clear_m(axis, -1.0, all)..self.clear_m(axis, 1.0, all);
            let is_free =
                |sample: &Sample| clear_m.contains(&sample.position_m[axis]) && !self.is_pulled(axis, sample);
            let points: Vec<_> = (samples.windows(2 * half + 1).step_by(half / 8 + 1))
                .filter(|window| window.iter().all(is_free))
                .map(|window| {
                    let ends = [window[0], window[half], window[2 * half]];
                    let pushed_m_s2 = curvature(ends, |sample| sample.pushed_m.dot(&along));
                    Vec2::new(pushed_m_s2, curvature(ends, |sample| sample.position_m[axis]))
                })
                .collect();
            // If the floater never came free along this axis, this leg does not move it that way.
            robust_slope(&points, 0.3 * expected_m_s2.norm()).unwrap_or(0.0)
        });
        Vec2::new(along.dot(&response), along.perp(&response))
    }

    /// How far toward one side the floater certainly touched no rail. Its own furthest position locates a
    /// rail better than the bench file does.
    fn clear_m(&self, axis: usize, side: f64, all: &[Sample]) -> f64 {
        let farthest_m = all.iter().map(|sample| side * sample.position_m[axis]).fold(f64::MIN, f64::max);
        let may_have_touched = farthest_m > self.bench.reach_m()[axis] - RAIL_UNCERTAINTY_M;
        if may_have_touched {
            farthest_m - RAIL_GAP_M - 3.0 * self.bench.camera.model.noise_m
        } else {
            f64::MAX
        }
    }

    /// Whether the tether pulls along this axis. A taut tether accelerates the floater against the push, as
    /// if the leg were reversed.
    fn is_pulled(&self, axis: usize, sample: &Sample) -> bool {
        let model = Model::of(&self.bench);
        let (distance_m, direction) = model.chord(sample.position_m);
        // Without a load cell, a tether near full length is assumed to pull a little.
        let may_be_taut = distance_m > self.bench.tether.length_m - model.tether_search_m;
        let tension_n =
            sample.tension_n.unwrap_or(f64::from(may_be_taut) * self.bench.limits.slack_tension_n);
        model.tethered && tension_n * direction[axis].abs() > contact_n(&self.bench)
    }
}

impl Procedure for LegTest {
    fn announcement(&self) -> String {
        format!("Each leg will rock the table by {}°, for {:.0} s in all.", self.tilt_deg, self.start_s(2))
    }

    fn scenario(&self) -> Scenario {
        let step = |leg: usize, (beats, sign): (f64, f64)| Step {
            at_s: Some(self.start_s(leg) + beats * self.beat_s),
            mode: Some(Mode::Tilt),
            roll_deg: Some(sign * self.pulses_deg[leg].x),
            pitch_deg: Some(sign * self.pulses_deg[leg].y),
            ..Step::default()
        };
        Scenario {
            name: Some("calibrate-legs".to_owned()),
            duration_s: Some(self.start_s(2)),
            steps: (0..2).flat_map(|leg| PULSES.map(|pulse| step(leg, pulse))).collect(),
            ..Scenario::default()
        }
    }

    fn prepare(&self, bench: &mut Bench) -> CalibrationOverrides {
        // Send the pulses to the legs without gain or backlash compensation.
        (bench.table.gain, bench.table.backlash_deg) = (Table::ideal_gain(), 0.0);
        CalibrationOverrides { hides_camera: true, ..CalibrationOverrides::default() }
    }

    fn conclude(&self, trace: &Tracer) -> Result<Calibration, CalibrationError> {
        let (mut calibration, mut signs, fit) = (Calibration::default(), Vec2::zeros(), self.fit(trace));
        for (leg, name) in [Device::Roll, Device::Pitch].into_iter().enumerate() {
            let response = self.response(leg, &trace.samples);
            let (gain, skew_deg) = (response.norm(), response.y.abs().atan2(response.x.abs()).to_degrees());
            if !PLAUSIBLE_GAINS.contains(&gain) {
                return Err(Implausible::LegGain { leg: name, gain }.into());
            }
            if skew_deg > MAX_SKEW_DEG {
                return Err(Implausible::LegSkew { leg: name, skew_deg }.into());
            }
            let is_reversed = response.x < 0.0;
            signs[leg] = response.x.signum();
            // Prefer the regression, which is more accurate if the floater was free for long enough.
            let exact =
                fit.as_ref().filter(|fit| fit.gain_uncertainty.column(leg).max() < 2.5 * LEAST_GAIN_ERROR);
            let gain = exact.map_or(gain, |fit| {
                (fit.gain * self.pulses_deg[leg]).dot(&self.pulses_deg[leg]).abs() / self.tilt_deg.powi(2)
            });
            let share = format!("{:.0}% as much as its geometry says", 100.0 * gain);
            calibration.figure(format!("{name}_gain"), gain * signs[leg]);
            let verdict = if is_reversed { "was reversed" } else { "goes the right way" };
            let advice = if GOOD_GAINS.contains(&gain) { "" } else { " Check its counts_per_m and its arm." };
            calibration
                .notes
                .push(format!("The {name} leg {verdict}, and moved the floater {share}.{advice}"));
            let counts_per_m = self.bench.drives.as_ref().and_then(|drives| drives.motor(name)?.counts_per_m);
            if let Some(counts_per_m) = counts_per_m.filter(|_| is_reversed) {
                calibration.change(format!("drives.{name}.counts_per_m"), counts_per_m, -counts_per_m);
                calibration
                    .notes
                    .push(format!("If drives.{name} has a travel_m, check which way it now points."));
            }
        }
        fit.iter().for_each(|fit| self.save_gain(fit, signs, &mut calibration));
        Ok(calibration)
    }
}

/// The second derivative of the parabola through three samples.
fn curvature([first, middle, last]: [Sample; 3], value: impl Fn(&Sample) -> f64) -> f64 {
    let slope = |from: Sample, to: Sample| (value(&to) - value(&from)) / (to.t_s - from.t_s);
    2.0 * (slope(middle, last) - slope(first, middle)) / (last.t_s - first.t_s)
}

/// The Theil-Sen slope: the median over all pairs of points more than `min_run` apart. A drift only changes
/// the intercept, and an unnoticed bump is only an outlier.
fn robust_slope(points: &[Vec2], min_run: f64) -> Option<f64> {
    let steps = points.iter().flat_map(|from| points.iter().map(move |to| to - from));
    let slopes: Vec<_> = steps.filter(|step| step.x > min_run).map(|step| step.y / step.x).collect();
    (slopes.len() >= MIN_PAIRS).then(|| median(slopes))?
}
