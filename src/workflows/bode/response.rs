//! The measured and the modelled response at each frequency, and the resulting stability margins.

use std::f64::consts::TAU;

use nalgebra::{Complex, Matrix2};
use serde::Serialize;

use super::sines::{Sine, SineRun};
use crate::controller::design::{Designer, Margins};
use crate::plants::hardware::bus_period_s;
use crate::settings::{Bench, SensorFidelity};
use crate::signals::{GRAVITY_M_S2, Gains, PlantKind, wrapped_rad};

/// The lowest coherence at which a point is reliable. Other points are shown, but not used for the margins.
pub const GOOD_COHERENCE: f64 = 0.9;

/// The response of both axes.
#[derive(Debug, Serialize)]
pub struct Bode {
    pub plant: PlantKind,
    pub pitch: AxisResponse,
    pub roll: AxisResponse,
    /// The delay in the model's phase: the camera's and the bus's.
    pub model_delay_s: f64,
    /// The LQR loop's margins according to the model.
    pub model_margins: Option<Margins>,
}

/// The response to one leg's command, with an entry for each frequency.
#[derive(Debug, Default, Serialize)]
pub struct AxisResponse {
    pub frequency_hz: Vec<f64>,
    pub gain: Vec<f64>,
    pub phase_deg: Vec<f64>,
    pub coherence: Vec<f64>,
    pub model_gain: Vec<f64>,
    pub model_phase_deg: Vec<f64>,
    /// The gain from this leg's command to the other axis.
    pub cross_gain: Vec<f64>,
    pub cross_phase_deg: Vec<f64>,
    pub model_cross_gain: Vec<f64>,
    /// The LQR loop's margins with this response in place of the model. Null without two coherent points.
    pub margins: Option<Margins>,
}

#[derive(Debug, thiserror::Error)]
#[error(
    "it has no frequency at which position mode held a sine for two cycles, first along one axis and then along the \
     other; record `tiptilt run bode`"
)]
pub struct NoSines;

impl Bode {
    pub fn of(run: &SineRun) -> Result<Self, NoSines> {
        let (bench, plant) = (&run.header.settings.bench, run.header.plant);
        let bus_period_s = if plant == PlantKind::Twin { 0.0 } else { bus_period_s(bench) };
        let designer = Designer { bench, bus_period_s, mean_motion_rad_s: 0.0 };
        let is_ideal = plant != PlantKind::Hardware && bench.twin.sensors == SensorFidelity::Ideal;
        let model_delay_s =
            designer.command_delay_s() + if is_ideal { 0.0 } else { bench.camera.model.delay_s };

        let mut frequencies_hz: Vec<_> = run.sines.iter().map(|sine| sine.frequency_hz).collect();
        frequencies_hz.sort_by(f64::total_cmp);
        frequencies_hz.dedup();
        let mut axes = [AxisResponse::default(), AxisResponse::default()];
        for frequency_hz in frequencies_hz {
            let sine = |axis: usize| {
                run.sines.iter().rfind(|sine| sine.frequency_hz == frequency_hz && sine.axis == axis)
            };
            let Some(pair) = sine(0).zip(sine(1)).map(<[&Sine; 2]>::from) else { continue };
            let commanded = Matrix2::from_columns(&pair.map(|sine| sine.commanded_rad[0]));
            let Some(inverse) = commanded.try_inverse() else { continue };
            let measured = Matrix2::from_columns(&pair.map(|sine| sine.measured_rad[0])) * inverse;
            for (axis, response) in axes.iter_mut().enumerate() {
                response.push(pair[axis], &measured, bench, model_delay_s);
            }
        }
        for axis in &mut axes {
            axis.margins = run.gains.as_ref().and_then(|gains| axis.find_margins(&designer, gains));
        }
        let model_margins =
            run.gains.as_ref().map(|gains| designer.lqr_margins_with(gains, &|_| Complex::from(1.0)));
        let [roll, pitch] = axes;
        if pitch.frequency_hz.is_empty() {
            Err(NoSines)
        } else {
            Ok(Self { plant, pitch, roll, model_delay_s, model_margins })
        }
    }

    pub fn axes(&self) -> [(&'static str, &AxisResponse); 2] {
        [("pitch", &self.pitch), ("roll", &self.roll)]
    }

    /// Whether most points of both axes are coherent.
    pub fn is_reliable(&self) -> bool {
        self.axes().iter().all(|(_, axis)| 2 * axis.coherent().count() > axis.frequency_hz.len())
    }

    /// The margins as the cells of a table, headings first.
    pub fn margin_rows(&self) -> Vec<Vec<String>> {
        let row = |(name, margins): (&str, Option<Margins>)| {
            let cell = |pick: fn(Margins) -> Option<f64>, factor: f64, unit: &str| match margins.map(pick) {
                Some(Some(value)) => format!("{:.1}{unit}", value * factor),
                Some(None) => "unlimited".to_owned(),
                None => "unknown".to_owned(),
            };
            vec![
                name.to_owned(),
                cell(|margins| margins.gain_up_db, 1.0, " dB"),
                cell(|margins| margins.gain_down_db, 1.0, " dB"),
                cell(|margins| margins.phase_deg, 1.0, "°"),
                cell(|margins| margins.delay_s, 1e3, " ms"),
            ]
        };
        let headings = ["LQR margins", "Gain up", "Gain down", "Phase", "Delay"].map(String::from).to_vec();
        let rows =
            [("pitch", self.pitch.margins), ("roll", self.roll.margins), ("model", self.model_margins)]
                .map(row);
        [headings].into_iter().chain(rows).collect()
    }
}

/// The model's gain and unwrapped phase at a frequency, for a table gain of 1.
fn modelled(bench: &Bench, delay_s: f64, frequency_hz: f64) -> (f64, f64) {
    let (rad_s, drag_per_s) = (TAU * frequency_hz, bench.floater.drag_per_s);
    let lag_rad = rad_s * bench.table.lag_s / 2.0;
    // A marker that tilts with the table adds an apparent acceleration, opposite to the floater's.
    let seen = Complex::new(0.0, rad_s) / Complex::new(drag_per_s, rad_s)
        - bench.camera.model.lever_m() * rad_s.powi(2) / GRAVITY_M_S2;
    (seen.norm() / (1.0 + lag_rad.powi(2)), seen.arg() - 2.0 * lag_rad.atan() - rad_s * delay_s)
}

impl AxisResponse {
    fn push(&mut self, sine: &Sine, measured: &Matrix2<Complex<f64>>, bench: &Bench, delay_s: f64) {
        let (own, other) = (sine.axis, 1 - sine.axis);
        let (model_gain, model_rad) = modelled(bench, delay_s, sine.frequency_hz);
        let near_model_deg =
            |value: Complex<f64>| (model_rad + wrapped_rad(value.arg() - model_rad)).to_degrees();
        // The coherence is averaged over three neighbouring bins, after removing what the other leg explains.
        let (mut shared, mut input, mut output) = (Complex::from(0.0), 0.0, 0.0);
        for (commanded, seen) in sine.commanded_rad.iter().zip(&sine.measured_rad) {
            let seen = seen[own] - measured[(own, other)] * commanded[other];
            shared += seen * commanded[own].conj();
            (input, output) = (input + commanded[own].norm_sqr(), output + seen.norm_sqr());
        }
        self.frequency_hz.push(sine.frequency_hz);
        self.gain.push(measured[(own, own)].norm());
        self.phase_deg.push(near_model_deg(measured[(own, own)]));
        self.coherence.push(shared.norm_sqr() / (input * output).max(f64::MIN_POSITIVE));
        self.model_gain.push(model_gain * bench.table.gain[own][own]);
        self.model_phase_deg.push(model_rad.to_degrees());
        self.cross_gain.push(measured[(other, own)].norm());
        self.cross_phase_deg.push(near_model_deg(measured[(other, own)]));
        self.model_cross_gain.push(model_gain * bench.table.gain[other][own].abs());
    }

    /// The indices of the points that can be relied on.
    fn coherent(&self) -> impl Iterator<Item = usize> {
        (0..self.frequency_hz.len()).filter(|index| self.coherence[*index] >= GOOD_COHERENCE)
    }

    /// The margins with the measured response. Its ratio to the model is interpolated between the points, and
    /// extrapolated as a constant gain and a pure delay.
    fn find_margins(&self, designer: &Designer, gains: &Gains) -> Option<Margins> {
        let point = |index: usize| {
            let (rad_s, phase_deg) =
                (TAU * self.frequency_hz[index], self.phase_deg[index] - self.model_phase_deg[index]);
            [rad_s, self.gain[index] / self.model_gain[index], phase_deg.to_radians() / rad_s]
        };
        let points: Vec<_> = self.coherent().map(point).collect();
        let ratio = |rad_s: f64| {
            let next = points.partition_point(|point| point[0] < rad_s).clamp(1, points.len() - 1);
            let [from, to] = [points[next - 1], points[next]];
            let share = ((rad_s - from[0]) / (to[0] - from[0])).clamp(0.0, 1.0);
            let [gain, lead_s] = [1, 2].map(|index| from[index] + share * (to[index] - from[index]));
            Complex::from_polar(gain, lead_s * rad_s)
        };
        (points.len() >= 2).then(|| designer.lqr_margins_with(gains, &ratio))
    }

    /// The response as the cells of a table, headings first.
    pub fn rows(&self, name: &str) -> Vec<Vec<String>> {
        let row = |index: usize| {
            vec![
                format!("{} Hz", self.frequency_hz[index]),
                format!("{:.3}", self.gain[index]),
                format!("{:.3}", self.model_gain[index]),
                format!("{:.1}°", self.phase_deg[index]),
                format!("{:.1}°", self.model_phase_deg[index]),
                format!("{:.3}", self.coherence[index]),
                format!("{:.3}", self.cross_gain[index]),
            ]
        };
        let headings =
            [name, "Gain", "Model", "Phase", "Model", "Coherence", "Cross"].map(String::from).to_vec();
        [headings].into_iter().chain((0..self.frequency_hz.len()).map(row)).collect()
    }
}
