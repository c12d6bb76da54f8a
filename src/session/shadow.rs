//! The shadow twin, which runs beside the bench on the same commands, and warns when the two diverge.

use crate::plants::twin::reduced::{
    ANCHOR_S, Cause, HORIZON_S, History, Noise, PLAY_MEMORY_S, Physics, Reduced, Rollout, Window,
};
use crate::settings::Bench;
use crate::signals::{Entry, ShadowSample, SignalTable, Vec2};

/// The least span of measurements to which the first forecast after arming is fitted.
const SHORTEST_ANCHOR_S: f64 = 0.6;
/// The time constant of the residuals' mean squares.
const SMOOTHING_S: f64 = 2.0;
/// The multiple of a sensor's noise that its residual may reach, in addition to the allowances below.
const NOISE_FACTOR: f64 = 5.0;
const ALLOWED_M: f64 = 0.002;
const ALLOWED_N: f64 = 0.005;
const ALLOWED_SHARE_OF_TENSION: f64 = 0.05;
/// The time for which the speed uncertainty from the legs' reports is allowed to add to a forecast's position
/// error.
const UNKNOWN_SPEED_S: f64 = 1.0;
/// The number of windows that are analysed for a warning's cause. Each spans a forecast and the measurements
/// that it was fitted to.
const DIAGNOSED_WINDOWS: u32 = 4;
const DIAGNOSED_S: f64 = DIAGNOSED_WINDOWS as f64 * HORIZON_S + ANCHOR_S;
/// The warning's hysteresis: it ends once the residuals are below this fraction of their thresholds.
const ALL_CLEAR: f64 = 0.6;

/// The shadow twin. Its memory and its work per entry are bounded, but it allocates, so keep it off the
/// cycle's thread.
#[derive(Debug)]
pub struct Shadow {
    signals: SignalTable,
    history: History,
    physics: Physics,
    noise: Noise,
    forecast: Option<Rollout<Reduced>>,
    next_anchor_s: f64,
    /// The RMS of the predicted tension, on which a part of the tension's threshold depends.
    pull_rms_n: f64,
    /// The recent uncertainty of the position and the tension that no model could remove. It decays as the
    /// residuals do.
    unknown_m: f64,
    unknown_n: f64,
    latest: ShadowSample,
    /// The clock time of the previous tick.
    clock_s: f64,
}

impl Shadow {
    /// Builds the shadow from the controller's model, so that overrides under `[twin]` show as residuals.
    /// Returns `None` if the run's table has no shadow signals.
    pub fn new(bench: &Bench, signals: &SignalTable) -> Option<Self> {
        signals.added().any(|signal| ShadowSample::is_signal(signal.into())).then(|| Self {
            signals: signals.clone(),
            history: History::new(bench),
            physics: Physics::of(bench),
            noise: Noise::of(bench),
            forecast: None,
            next_anchor_s: f64::NEG_INFINITY,
            pull_rms_n: 0.0,
            unknown_m: 0.0,
            unknown_n: 0.0,
            latest: ShadowSample::default(),
            clock_s: 0.0,
        })
    }

    /// Takes one entry, ahead of the judge, the recorder and live clients. It writes its signals into a
    /// tick's row once the bench has been armed for most of a second, with no fault and with the floater in
    /// view.
    pub fn observe(&mut self, entry: &mut Entry) {
        self.history.observe(entry);
        let Entry::Tick(tick) = entry else { return };
        let clock_s = tick.clock_s;
        let free_since_s = self.history.present_span_s().map(|[from_s, _]| from_s + self.physics.lead_s());
        let from_s = free_since_s.filter(|from_s| clock_s - from_s >= SHORTEST_ANCHOR_S);
        match from_s.and_then(|_| self.follow(clock_s)) {
            Some(sample) => sample.write(&self.signals, &mut tick.row),
            None => (self.forecast, self.pull_rms_n, self.latest) = Default::default(),
        }
        self.clock_s = clock_s;
        if clock_s >= self.next_anchor_s {
            self.next_anchor_s = clock_s + if from_s.is_some() { HORIZON_S } else { 0.1 };
            self.forecast = from_s.and_then(|from_s| self.anchor([from_s.max(clock_s - ANCHOR_S), clock_s]));
            let memory_s = self.physics.lead_s() + self.physics.memory_s() + PLAY_MEMORY_S;
            self.history.forget_before(clock_s - DIAGNOSED_S - memory_s);
        }
    }

    /// The likely cause of a warning, from what the residuals of the last few seconds correlate with.
    pub fn likely_cause(&self) -> Cause {
        let free_since_s =
            self.history.present_span_s().map_or(self.clock_s, |[from_s, _]| from_s + self.physics.lead_s());
        let ends_s = (0..DIAGNOSED_WINDOWS).map(|back| self.clock_s - f64::from(back) * HORIZON_S);
        let spans_s = ends_s.map(|to_s| [free_since_s.max(to_s - HORIZON_S - ANCHOR_S), to_s]);
        let windows = spans_s.filter_map(|span_s| Window::new(&self.history, span_s, &self.physics));
        let windows: Vec<_> = windows.filter(|window| !window.touches_a_rail(&self.physics)).collect();
        Cause::of(&windows, &self.physics, self.noise)
    }

    fn anchor(&self, span_s: [f64; 2]) -> Option<Rollout<Reduced>> {
        Some(Window::new(&self.history, span_s, &self.physics)?.anchored(&self.physics, self.noise))
    }

    fn follow(&mut self, clock_s: f64) -> Option<ShadowSample> {
        let (forecast, sample) = (self.forecast.as_mut()?, &mut self.latest);
        forecast.advance(&self.history, clock_s);
        // A sample is stamped a little before the tick that brings it.
        let lately_s = [self.clock_s - 0.1, f64::INFINITY];
        let mut is_on_a_rail = false;
        if let Some(pose) = self.history.poses(lately_s).last() {
            [sample.residual_x_m, sample.residual_y_m] = (pose.value - forecast.position_m(pose.at_s)).into();
            is_on_a_rail = self.physics.is_near_a_rail(pose.value);
        }
        if let Some(load) = self.history.loads(lately_s).last() {
            sample.residual_tension_n = Some(load.value - forecast.tension_n(load.at_s));
        }
        [sample.x_m, sample.y_m] = forecast.position_m(clock_s).into();
        sample.tension_n = forecast.tension_n(clock_s);
        if !is_on_a_rail {
            self.update_warning(clock_s - self.clock_s);
        }
        Some(self.latest)
            .filter(|sample| sample.values().iter().all(|(_, value)| value.is_none_or(f64::is_finite)))
    }

    fn update_warning(&mut self, elapsed_s: f64) {
        let share = 1.0 - (-elapsed_s / SMOOTHING_S).exp();
        let blend =
            |rms: &mut f64, value: f64| *rms = (rms.powi(2) * (1.0 - share) + value.powi(2) * share).sqrt();
        let sample = &mut self.latest;
        blend(&mut sample.position_rms_m, Vec2::new(sample.residual_x_m, sample.residual_y_m).norm());
        blend(&mut sample.tension_rms_n, sample.residual_tension_n.unwrap_or(0.0));
        blend(&mut self.pull_rms_n, sample.tension_n);
        let lately_s = [self.clock_s - HORIZON_S - ANCHOR_S, f64::INFINITY];
        let fading = (1.0 - share).sqrt();
        self.unknown_m =
            (UNKNOWN_SPEED_S * self.history.unknown_speed_m_s(lately_s)).max(fading * self.unknown_m);
        self.unknown_n =
            self.physics.unknown_tension_n(self.history.loads(lately_s)).max(fading * self.unknown_n);
        let allowed_m = ALLOWED_M + NOISE_FACTOR * self.noise.position_m + self.unknown_m;
        let allowed_n = ALLOWED_N
            + NOISE_FACTOR * self.noise.tension_n
            + ALLOWED_SHARE_OF_TENSION * self.pull_rms_n
            + self.unknown_n;
        let worst = (sample.position_rms_m / allowed_m).max(sample.tension_rms_n / allowed_n);
        sample.warning = worst > if sample.warning { ALL_CLEAR } else { 1.0 };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plants::twin::Twin;
    use crate::settings::Start;
    use crate::signals::{Command, Plant, State, Tick, Tilt};

    /// The shadow's samples while the floater rings on the tether of the reference bench, with `changes` to
    /// its twin.
    fn beside_a_twin(changes: &[&str]) -> Vec<ShadowSample> {
        let changes: Vec<_> =
            changes.iter().chain(&["twin.segments=5"]).map(|text| (*text).to_owned()).collect();
        let bench = Bench::reference().rebuilt(None, &changes).unwrap();
        let start = Start { position_m: [0.1615, 0.0], pitch_deg: 0.7, ..Start::default() };
        let mut signals = SignalTable::default();
        ShadowSample::add_signals(&mut signals).unwrap();
        let (mut twin, mut shadow) =
            (Twin::new(&bench, &start, 1).unwrap(), Shadow::new(&bench, &signals).unwrap());
        twin.release();
        let sample = |index| {
            let mut tick = Tick { clock_s: f64::from(index) / 100.0, ..Tick::default() };
            let tilt = Tilt::from_degrees([0.0, 0.7 + 0.2 * (6.0 * tick.clock_s).sin()]);
            tick.command = Command::tilt_to(tilt);
            tick.status.state = State::Running;
            twin.sense(tick.clock_s, &mut tick.readings);
            twin.actuate(&tick.command);
            let mut entry = Entry::Tick(tick);
            shadow.observe(&mut entry);
            let Entry::Tick(tick) = entry else { return None };
            ShadowSample::read(&signals, &tick.row)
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
