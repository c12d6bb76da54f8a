//! Finds the steady sines of a run, and the Fourier coefficients of its signals in each.

use std::f64::consts::TAU;
use std::path::Path;

use nalgebra::{Complex, Vector2};

use crate::recording::{Header, Reader, RecordingError};
use crate::settings::Bench;
use crate::signals::{
    Command, Entry, GRAVITY_M_S2, Gains, Goal, Motion, Request, Stamped, Tick, Trajectory, Vec2, Wave,
};

/// The fewest cycles in a usable sine. With fewer, a constant slope would leak into it.
const FEWEST_CYCLES: f64 = 2.0;
/// The fraction of a cycle by which a sine may fall short, because steps begin on the loop's ticks.
const SHORT_BY: f64 = 0.03;
/// The longest gap between camera frames, as a fraction of a cycle. A sine with a longer gap is not used.
const LONGEST_GAP: f64 = 0.35;

/// A complex amplitude for roll and for pitch.
pub type Phasors = Vector2<Complex<f64>>;

/// The data in a recording that a frequency response needs.
pub struct SineRun {
    pub header: Header,
    pub gains: Option<Gains>,
    pub warnings: Vec<String>,
    pub sines: Vec<Sine>,
}

/// The Fourier coefficients of one sine in position, at its own frequency and at the adjacent bin on either
/// side.
pub struct Sine {
    pub frequency_hz: f64,
    /// The axis that the sine mainly drives: 0 for roll, and 1 for pitch.
    pub axis: usize,
    pub commanded_rad: [Phasors; 3],
    /// The tilt that is equivalent to the acceleration that the camera saw.
    pub measured_rad: [Phasors; 3],
}

/// A sine whose samples are still being collected.
struct Excitation {
    wave: Wave,
    span_s: [f64; 2],
    /// The positions divided by g, and rotated so that their second derivative is a roll and a pitch.
    poses_s2: Vec<Stamped<Vec2>>,
}

impl SineRun {
    pub fn read(path: &Path, progress: &dyn Fn(f64)) -> Result<Self, RecordingError> {
        let mut reader = Reader::open(path)?;
        let header = reader.header().clone();
        let (mut gains, mut sines, mut present) = (None, Vec::new(), None::<Excitation>);
        let (bench, mut commands_rad) = (&header.settings.bench, Vec::new());
        while let Some(entry) = reader.next_entry(progress).transpose()? {
            if let Entry::Tick(Tick {
                clock_s, command: Command { legs: Motion::MoveTo(tilt), .. }, ..
            }) = &entry
            {
                // A command is held for a period, so it is stamped at the middle of that period.
                commands_rad
                    .push(Stamped { at_s: clock_s + bench.period_s() / 2.0, value: tilt.as_vector_rad() });
            }
            let next = match (entry, &mut present) {
                (Entry::Request { request: Request::Gains(given), .. }, _) => {
                    gains = Some(given);
                    continue;
                }
                (Entry::Request { request: Request::Goal(goal), clock_s, .. }, _) => {
                    Excitation::of(&goal, clock_s)
                }
                (Entry::Request { request: Request::Stop, .. } | Entry::Dropped { .. }, _) => None,
                (Entry::Tick(tick), _) if !tick.status.faults.is_empty() => None,
                (Entry::Tick(tick), Some(excitation)) => {
                    excitation.observe(&tick);
                    continue;
                }
                _ => continue,
            };
            sines.extend(
                std::mem::replace(&mut present, next).and_then(|sine| sine.finish(bench, &commands_rad)),
            );
        }
        sines.extend(present.and_then(|sine| sine.finish(bench, &commands_rad)));
        Ok(Self { header, gains, warnings: reader.condition().warnings(), sines })
    }
}

impl Excitation {
    fn of(goal: &Goal, clock_s: f64) -> Option<Self> {
        let Goal::Position { trajectory: Trajectory { wave: Some(wave), .. }, .. } = goal else {
            return None;
        };
        wave.chirp.is_none().then(|| Self { wave: *wave, span_s: [clock_s; 2], poses_s2: Vec::new() })
    }

    fn observe(&mut self, tick: &Tick) {
        self.span_s[1] = tick.clock_s;
        if let Some(Stamped { at_s, value: Some(pose) }) = tick.readings.pose
            && (at_s + pose.x_m + pose.y_m).is_finite()
        {
            self.poses_s2.push(Stamped { at_s, value: Vec2::new(-pose.y_m, pose.x_m) / GRAVITY_M_S2 });
        }
    }

    fn finish(self, bench: &Bench, commands_rad: &[Stamped<Vec2>]) -> Option<Sine> {
        let Wave { frequency_hz, amplitude, .. } = self.wave;
        let [from_s, to_s] = self.span_s;
        let cycles = ((to_s - from_s) * frequency_hz + SHORT_BY).floor();
        let window = Hann { from_s: to_s - cycles / frequency_hz, length_s: cycles / frequency_hz };
        // A change of amplitude reaches the camera one group delay later, so the commands' window is that much earlier.
        // Each transform's phase counts from its own window's start, which `turn` undoes.
        let (rad_s, lag_s) = (TAU * frequency_hz, bench.table.lag_s);
        let delay_s = bench.camera.model.delay_s + lag_s / (1.0 + (rad_s * lag_s / 2.0).powi(2));
        let (earlier, turn) =
            (Hann { from_s: window.from_s - delay_s, ..window }, Complex::from_polar(1.0, rad_s * delay_s));
        let is_whole = |samples: &[Stamped<Vec2>]| {
            let times_s: Vec<_> =
                [from_s].into_iter().chain(samples.iter().map(|sample| sample.at_s)).chain([to_s]).collect();
            times_s.windows(2).all(|pair| (pair[1] - pair[0]) * frequency_hz < LONGEST_GAP)
        };
        let bins = [cycles, cycles - 1.0, cycles + 1.0];
        (cycles >= FEWEST_CYCLES && is_whole(&self.poses_s2)).then(|| Sine {
            frequency_hz,
            axis: usize::from(amplitude[0].abs() >= amplitude[1].abs()),
            commanded_rad: bins.map(|bin| earlier.transform(commands_rad, bin, 0) * turn),
            measured_rad: bins.map(|bin| window.transform(&self.poses_s2, bin, 2)),
        })
    }
}

/// A Hann window. It and its slope are zero at both ends, so integration by parts moves a derivative from the
/// samples onto it.
struct Hann {
    from_s: f64,
    length_s: f64,
}

impl Hann {
    /// The windowed Fourier coefficient, at `bin` cycles per window, of the samples' derivative of order
    /// `derivative`, which must be even.
    fn transform(&self, samples: &[Stamped<Vec2>], bin: f64, derivative: i32) -> Phasors {
        let kernel = |at_s: f64| {
            let term = |cycles: f64, weight: f64| {
                let s = Complex::new(0.0, -TAU * cycles / self.length_s);
                s.powi(derivative) * (s * (at_s - self.from_s)).exp() * weight
            };
            term(bin, 0.5) - term(bin - 1.0, 0.25) - term(bin + 1.0, 0.25)
        };
        let [first, end] = [self.from_s, self.from_s + self.length_s]
            .map(|at_s| samples.partition_point(|sample| sample.at_s < at_s));
        let inside = samples.get(first..end).unwrap_or_default();
        let mean = inside.iter().map(|sample| sample.value).sum::<Vec2>() / inside.len() as f64;
        // The trapezoid rule, since the samples need not be evenly spaced.
        let part = |pair: &[Stamped<Vec2>]| {
            let at = |sample: &Stamped<Vec2>| (sample.value - mean).map(|value| kernel(sample.at_s) * value);
            (at(&pair[0]) + at(&pair[1])).map(|sum| sum * ((pair[1].at_s - pair[0].at_s) / 2.0))
        };
        inside.windows(2).map(part).sum()
    }
}
