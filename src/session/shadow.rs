//! A twin that runs beside the bench, on the same commands, and says when the two part.

use std::fmt;

use serde::Serialize;

use crate::plants::twin::reduced::{ANCHOR_S, HORIZON_S, History, Noise, Physics, Reduced, Rollout, Window};
use crate::settings::Bench;
use crate::signals::{Entry, Tick, Vec2};

/// The first forecast after arming is anchored to at least this much.
const SHORTEST_ANCHOR_S: f64 = 0.6;
/// The time constant of the residuals' mean squares.
const SMOOTHING_S: f64 = 2.0;
/// A residual may be this many times its sensor's noise, beyond the allowances below.
const NOISE_FACTOR: f64 = 5.0;
const ALLOWED_M: f64 = 0.002;
const ALLOWED_N: f64 = 0.005;
const ALLOWED_SHARE_OF_TENSION: f64 = 0.05;
/// A warning ends once the residuals are below this share of what raised it.
const ALL_CLEAR: f64 = 0.6;

/// The shadow at one cycle. A residual is the latest measurement less what the shadow expected of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct ShadowSample {
    pub clock_s: f64,
    /// The ghost floater, as the camera would show it now.
    pub x_m: f64,
    pub y_m: f64,
    pub tension_n: f64,
    pub residual_x_m: f64,
    pub residual_y_m: f64,
    /// Zero without a load cell.
    pub residual_tension_n: f64,
    /// Over the last few seconds.
    pub position_rms_m: f64,
    pub tension_rms_n: f64,
    /// The bench does not behave as its file says.
    pub warning: bool,
}

impl ShadowSample {
    /// The topic of a recording that takes [`Self::values`].
    pub const TOPIC: &str = "shadow";

    pub fn values(&self) -> [(&'static str, f64); 9] {
        [
            ("x_m", self.x_m),
            ("y_m", self.y_m),
            ("tension_n", self.tension_n),
            ("residual_x_m", self.residual_x_m),
            ("residual_y_m", self.residual_y_m),
            ("residual_tension_n", self.residual_tension_n),
            ("position_rms_m", self.position_rms_m),
            ("tension_rms_n", self.tension_rms_n),
            ("warning", f64::from(u8::from(self.warning))),
        ]
    }
}

/// What to tell the operator when the warning begins.
impl fmt::Display for ShadowSample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the bench has left its shadow twin, by {:.1} mm and {:.1} mN rms; look for a snag or a slope, or fit the bench file with `tiptilt identify`",
            self.position_rms_m * 1e3,
            self.tension_rms_n * 1e3
        )
    }
}

/// Its memory and its work for each entry are bounded, but it allocates: keep it off the cycle's thread.
#[derive(Debug)]
pub struct Shadow {
    history: History,
    physics: Physics,
    noise: Noise,
    forecast: Option<Rollout<Reduced>>,
    next_anchor_s: f64,
    /// Of the tension itself, on which a part of its allowance depends.
    pull_rms_n: f64,
    latest: ShadowSample,
}

impl Shadow {
    /// It models what the controller believes, so keys repeated under `[twin]` show as residuals.
    pub fn new(bench: &Bench) -> Self {
        Self {
            history: History::new(bench),
            physics: Physics::of(bench),
            noise: Noise::of(bench),
            forecast: None,
            next_anchor_s: f64::NEG_INFINITY,
            pull_rms_n: 0.0,
            latest: ShadowSample::default(),
        }
    }

    /// Takes every entry. Each tick gives a sample once the bench has been armed, without a fault
    /// and in the camera's view, for most of a second.
    pub fn observe(&mut self, entry: &Entry) -> Option<ShadowSample> {
        self.history.observe(entry);
        let Entry::Tick(Tick { clock_s, .. }) = *entry else { return None };
        let free_since_s = self.history.present_span_s().map(|[from_s, _]| from_s + self.physics.lead_s());
        let from_s = free_since_s.filter(|from_s| clock_s - from_s >= SHORTEST_ANCHOR_S);
        let sample = from_s.and_then(|_| self.follow(clock_s));
        if sample.is_none() {
            (self.forecast, self.pull_rms_n, self.latest) = Default::default();
        }
        self.latest.clock_s = clock_s;
        if clock_s >= self.next_anchor_s {
            self.next_anchor_s = clock_s + if from_s.is_some() { HORIZON_S } else { 0.1 };
            self.forecast = from_s.and_then(|from_s| self.anchor([from_s.max(clock_s - ANCHOR_S), clock_s]));
            self.history.forget_before(clock_s - ANCHOR_S - self.physics.lead_s() - self.physics.memory_s());
        }
        sample
    }

    fn anchor(&self, span_s: [f64; 2]) -> Option<Rollout<Reduced>> {
        Some(Window::new(&self.history, span_s, &self.physics)?.anchored(&self.physics, self.noise))
    }

    fn follow(&mut self, clock_s: f64) -> Option<ShadowSample> {
        let (forecast, sample) = (self.forecast.as_mut()?, &mut self.latest);
        forecast.advance(&self.history, clock_s);
        // A sample is stamped a little before the tick that brings it.
        let lately_s = [sample.clock_s - 0.1, f64::INFINITY];
        let mut is_on_a_rail = false;
        if let Some(pose) = self.history.poses(lately_s).last() {
            [sample.residual_x_m, sample.residual_y_m] = (pose.value - forecast.position_m(pose.at_s)).into();
            is_on_a_rail = self.physics.is_near_a_rail(pose.value);
        }
        if let Some(load) = self.history.loads(lately_s).last() {
            sample.residual_tension_n = load.value - forecast.tension_n(load.at_s);
        }
        [sample.x_m, sample.y_m] = forecast.position_m(clock_s).into();
        sample.tension_n = forecast.tension_n(clock_s);
        if !is_on_a_rail {
            self.judge(clock_s - self.latest.clock_s);
        }
        self.latest.clock_s = clock_s;
        Some(self.latest).filter(|sample| sample.values().iter().all(|(_, value)| value.is_finite()))
    }

    fn judge(&mut self, elapsed_s: f64) {
        let share = 1.0 - (-elapsed_s / SMOOTHING_S).exp();
        let blend =
            |rms: &mut f64, value: f64| *rms = (rms.powi(2) * (1.0 - share) + value.powi(2) * share).sqrt();
        let sample = &mut self.latest;
        blend(&mut sample.position_rms_m, Vec2::new(sample.residual_x_m, sample.residual_y_m).norm());
        blend(&mut sample.tension_rms_n, sample.residual_tension_n);
        blend(&mut self.pull_rms_n, sample.tension_n);
        let allowed_m = ALLOWED_M + NOISE_FACTOR * self.noise.position_m;
        let allowed_n =
            ALLOWED_N + NOISE_FACTOR * self.noise.tension_n + ALLOWED_SHARE_OF_TENSION * self.pull_rms_n;
        let worst = (sample.position_rms_m / allowed_m).max(sample.tension_rms_n / allowed_n);
        sample.warning = worst > if sample.warning { ALL_CLEAR } else { 1.0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plants::twin::Twin;
    use crate::settings::Start;
    use crate::signals::{Command, Motion, Plant, State, Tilt};

    /// The shadow's samples while the floater rings on the tether of the reference bench, with `changes` to its twin.
    fn beside_a_twin(changes: &[&str]) -> Vec<ShadowSample> {
        let changes: Vec<_> =
            changes.iter().chain(&["twin.segments=5"]).map(|text| (*text).to_owned()).collect();
        let bench = Bench::reference().rebuilt(None, &changes).unwrap();
        let start = Start { position_m: [0.1615, 0.0], pitch_deg: 0.7, ..Start::default() };
        let (mut twin, mut shadow) = (Twin::new(&bench, &start, 1).unwrap(), Shadow::new(&bench));
        twin.release();
        let sample = |index| {
            let mut tick = Tick { clock_s: f64::from(index) / 100.0, ..Tick::default() };
            let tilt = Tilt::from_degrees([0.0, 0.7 + 0.2 * (6.0 * tick.clock_s).sin()]);
            tick.command = Command { legs: Motion::MoveTo(tilt), spool: Motion::Idle };
            tick.status.state = State::Running;
            twin.sense(tick.clock_s, &mut tick.readings);
            twin.actuate(&tick.command);
            shadow.observe(&Entry::Tick(tick))
        };
        (0..800).filter_map(sample).collect()
    }

    #[test]
    fn beside_the_described_bench_only_the_sensors_noise_is_left() {
        let samples = beside_a_twin(&[]);
        let last = samples.last().unwrap();
        assert!(samples.len() > 700 && samples.iter().all(|sample| !sample.warning));
        assert!((0.000_24..0.000_4).contains(&last.position_rms_m), "{last:?}");
        assert!((0.000_8..0.001_3).contains(&last.tension_rms_n), "{last:?}");
    }

    #[test]
    fn a_heavier_floater_or_a_slope_raises_the_warning() {
        for change in ["floater.mass_kg=1.25", "table.level_offset_deg=[0.05, 0]"] {
            assert!(beside_a_twin(&[change]).last().unwrap().warning, "{change}");
        }
    }
}
