//! The estimate of the floater's state, from the delayed camera, the commanded tilt and thrust, and the
//! measured tension.
//!
//! The Kalman filter stays at the time of the last exposure. Each cycle propagates a copy of it through the
//! recorded inputs to the horizon, which is when the next command will reach the legs. The control laws then
//! see a plant without delay.

use super::Model;
use super::history::VectorHistory;
use super::kalman::{Covariance, FilterState, ProcessNoise};
use super::level::{Forces, LevelFit};
use super::steps::steps;
use super::table::TablePredictor;
use super::tether::{TetherEstimate, TetherObserver};
use crate::settings::Bench;
use crate::signals::{Mode, Stamped, Tilt, Vec2};

/// The most that the filter may trail the present while no poses arrive, which bounds a cycle's work.
const MAX_COAST_S: f64 = 0.8;
/// The least camera noise that the filter assumes.
pub const MIN_CAMERA_NOISE_M: f64 = 2e-5;
const SURPRISE_SIGMAS: f64 = 5.5;
/// The uncertainty of the lag and the delays, which makes a changing force uncertain too.
const TIMING_ERROR_S: f64 = 0.01;
/// A floater this close to a rail, and this slow, is taken to rest on it.
const RESTING_GAP_M: f64 = 0.002;
const RESTING_SPEED_M_S: f64 = 0.01;
/// The standard deviation below which the disturbance estimate has converged, and is kept through a contact.
const SETTLED_M_S2: f64 = 0.003;

/// The estimated state at the time when the next command takes effect.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Estimate {
    pub position_m: Vec2,
    pub velocity_m_s: Vec2,
    /// The floater's acceleration from the table's tilt, after the lag.
    pub table_m_s2: Vec2,
    pub table_m_s3: Vec2,
    /// The integral of the acceleration from the tilt. Only its differences are meaningful.
    pub table_m_s: Vec2,
    /// The disturbance: the acceleration that tilt, tether and friction do not explain. It is mostly a level
    /// error.
    pub disturbance_m_s2: Vec2,
    /// The acceleration from the level error alone, as fitted while a loop held the floater.
    pub level_m_s2: Vec2,
    /// The position and the velocity from the level filter. They are less noisy, but slow to follow a
    /// disturbance.
    pub smoothed_m: Vec2,
    pub smoothed_m_s: Vec2,
    /// The acceleration from the bearing's friction, the modelled air drag and the top's local slope.
    pub friction_m_s2: Vec2,
    /// The acceleration from the thrusters, after their lag.
    pub thrust_m_s2: Vec2,
    pub tether: TetherEstimate,
}

impl Estimate {
    /// The acceleration of a free floater on a nominally level table, which a controller should cancel.
    pub fn drift_m_s2(&self) -> Vec2 {
        self.disturbance_m_s2 + self.friction_m_s2
    }
}

/// How the estimator treated a pose.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum PoseVerdict {
    Used,
    /// The pose is improbable, and is left out. If the next ones agree with it, they are used.
    Outlier,
    /// The pose is impossibly far from the predicted position.
    Jump {
        distance_m: f64,
    },
}

#[derive(Debug, Clone, Copy)]
struct Filter {
    at_s: f64,
    state: FilterState,
    covariance: Covariance,
    last_innovation_m: Vec2,
    /// The number of consecutive improbable poses that agree with each other.
    outliers: u32,
}

/// The Kalman filter, with the models of the table's lag and the tether that feed it.
#[derive(Debug)]
pub struct Estimator {
    model: Model,
    camera_delay_s: f64,
    stated_noise_m2: f64,
    /// The poses' measured variance, which is used if the camera is noisier than the bench file says.
    measured_noise_m2: f64,
    /// The variance from a camera's rounding to its pixels. A slow floater's poses do not scatter by it.
    rounding_m2: f64,
    jump_m: f64,
    process_noise: ProcessNoise,
    horizon_s: f64,
    table: TablePredictor,
    pull_history: VectorHistory,
    faint_pull_history: VectorHistory,
    thrust_history: VectorHistory,
    /// The last converged disturbance estimate from a time without contact.
    free_disturbance_m_s2: Vec2,
    is_touching: bool,
    /// The spectral density of the load cell's noise, as an acceleration.
    pull_noise_m2_s3: f64,
    tether: TetherObserver,
    filter: Option<Filter>,
    /// The level fit. It restarts with the filter, and trails it until [`Self::fit_level`] is called.
    level: LevelFit,
    level_at_s: f64,
    /// The position and its variance that the filter has used and the level fit has not.
    unfitted_pose: Option<(Vec2, f64)>,
    /// The parallax that was subtracted from the latest pose, for a camera that is fixed to the lab.
    pub parallax_m: Vec2,
}

impl Estimator {
    pub fn new(bench: &Bench) -> Self {
        let cell = &bench.load_cell.model;
        let pull_noise_m_s2 = if bench.tether.attached { cell.noise_n / bench.floater.mass_kg } else { 0.0 };
        let model = Model::of(bench);
        Self {
            model,
            camera_delay_s: bench.camera.model.delay_s,
            stated_noise_m2: bench.camera.model.noise_m.max(MIN_CAMERA_NOISE_M).powi(2),
            measured_noise_m2: 0.0,
            rounding_m2: 0.0,
            jump_m: bench.limits.pose_jump_m,
            process_noise: ProcessNoise::FOR_FEEDBACK,
            horizon_s: 0.0,
            table: TablePredictor::new(bench.timing.rate_hz),
            pull_history: VectorHistory::for_rate(cell.rate_hz),
            faint_pull_history: VectorHistory::for_rate(cell.rate_hz),
            thrust_history: VectorHistory::for_rate(bench.timing.rate_hz),
            free_disturbance_m_s2: Vec2::zeros(),
            is_touching: false,
            pull_noise_m2_s3: pull_noise_m_s2.powi(2) / cell.rate_hz,
            tether: TetherObserver::new(bench),
            filter: None,
            level: LevelFit::new(FilterState::default(), Covariance::after_first_sight(0.0), &model),
            level_at_s: 0.0,
            unfitted_pose: None,
            parallax_m: Vec2::zeros(),
        }
    }

    /// Advances to `horizon_s`, when the next command takes effect. `legs` is the tilt that the legs have
    /// been moving to for the last `elapsed_s`.
    pub fn advance(&mut self, horizon_s: f64, elapsed_s: f64, legs: Option<Tilt>, mode: Mode) {
        self.process_noise =
            if mode == Mode::Orbit { ProcessNoise::FOR_ORBIT } else { ProcessNoise::FOR_FEEDBACK };
        self.horizon_s = horizon_s;
        if let Some(legs) = legs.filter(|_| self.table.is_behind(horizon_s)) {
            self.advance_table(legs, horizon_s, elapsed_s, mode);
        }
        let oldest_s = horizon_s - self.camera_delay_s - MAX_COAST_S;
        if let Some(mut filter) = self.filter.take_if(|filter| filter.at_s < oldest_s) {
            self.propagate(&mut filter, oldest_s);
            self.filter = Some(filter);
            self.fit_level();
        }
    }

    /// Advances the table's model alone, over the `duration_s` up to `to_s`. It needs no new readings.
    #[inline(never)]
    pub fn advance_table(&mut self, legs: Tilt, to_s: f64, duration_s: f64, mode: Mode) {
        let fit = (mode == Mode::Orbit && self.filter.is_some()).then_some(&self.level.response);
        self.table.advance(legs, to_s, duration_s, &self.model, fit);
    }

    /// Sets the acceleration error from the legs' modelled backlash.
    pub fn set_play(&mut self, play_m_s2: Vec2) {
        self.table.play_m_s2 = play_m_s2;
    }

    /// Sets whether a loop holds the floater, in which case only the bench's own forces are taken to act on
    /// it.
    pub fn set_holding(&mut self, is_holding: bool) {
        self.level.set_holding(is_holding, &self.model);
    }

    /// Sets whether the floater may be touching something. The filter then tracks the contact force, but does
    /// not report it as a disturbance, which the laws would try to cancel by pushing ever harder.
    pub fn set_touching(&mut self, is_touching: bool) {
        let was_touching = std::mem::replace(&mut self.is_touching, is_touching);
        let Some(Filter { state, covariance, .. }) = &mut self.filter else { return };
        if is_touching {
            self.process_noise = ProcessNoise::FOR_CONTACT;
        } else if was_touching {
            state.disturbance_m_s2 = self.free_disturbance_m_s2;
            covariance.set_disturbance_spread(SETTLED_M_S2);
        } else if covariance.disturbance_spread_m_s2() < SETTLED_M_S2 {
            self.free_disturbance_m_s2 = state.disturbance_m_s2;
        }
    }

    /// Records the acceleration that the thrusters have given.
    pub fn observe_thrust(&mut self, sample: Stamped<Vec2>) {
        self.thrust_history.push(sample.at_s, sample.value);
    }

    pub fn observe_tension(&mut self, sample: Stamped<f64>, length_m: f64) {
        let pull = self.tether.observe(sample, self.filter.as_ref().map(|filter| filter.state), length_m);
        self.pull_history.push(pull.at_s, pull.value.felt_m_s2);
        self.faint_pull_history.push(pull.at_s, pull.value.faint_m_s2);
    }

    /// Discards the tension, because the load cell's readings are no longer valid.
    pub fn lose_tension(&mut self) {
        self.tether.lose();
        for history in [&mut self.pull_history, &mut self.faint_pull_history] {
            history.push(self.horizon_s - self.camera_delay_s, Vec2::zeros());
        }
    }

    /// Sets the step to which the camera rounds, so that a change of one pixel is not taken for a push.
    pub fn set_resolution(&mut self, resolution_m: f64) {
        self.rounding_m2 = resolution_m.powi(2) / 12.0;
    }

    fn noise_m2(&self) -> f64 {
        self.stated_noise_m2.max(self.measured_noise_m2).max(self.rounding_m2)
    }

    pub fn observe_pose(&mut self, sample: Stamped<Vec2>) -> PoseVerdict {
        let exposed_s = sample.at_s - self.camera_delay_s;
        self.parallax_m = self.model.defects.parallax_m(self.table.acceleration_m_s2(exposed_s));
        let sample = Stamped { value: sample.value - self.parallax_m, ..sample };
        let noise_m2 = self.noise_m2();
        let Some(mut filter) = self.filter else {
            let state = FilterState { position_m: sample.value, ..FilterState::default() };
            let covariance = Covariance::after_first_sight(noise_m2);
            self.filter = Some(Filter {
                at_s: exposed_s,
                state,
                covariance,
                last_innovation_m: Vec2::zeros(),
                outliers: 0,
            });
            (self.level, self.level_at_s) = (LevelFit::new(state, covariance, &self.model), exposed_s);
            return PoseVerdict::Used;
        };
        let before_m = filter.state.position_m;
        self.propagate(&mut filter, exposed_s);
        let innovation_m = sample.value - filter.state.position_m;
        let distance_m = innovation_m.norm();
        // A bounce off a rail may have reversed the floater since the last pose.
        if distance_m > self.jump_m + 2.0 * (filter.state.position_m - before_m).norm() {
            return PoseVerdict::Jump { distance_m };
        }

        // A wrong model changes the innovation slowly; only noise changes it from frame to frame.
        let scatter_m2 = (innovation_m - filter.last_innovation_m).norm_squared() / 4.0;
        self.measured_noise_m2 += 0.02 * (scatter_m2.min(10.0 * noise_m2) - self.measured_noise_m2);
        let agrees = (innovation_m - filter.last_innovation_m).norm() < 0.6 * distance_m;
        filter.last_innovation_m = innovation_m;

        let surprising = distance_m > SURPRISE_SIGMAS * (filter.covariance.position_m2() + noise_m2).sqrt();
        filter.outliers = match (surprising, agrees) {
            (false, _) => 0,
            (true, false) => 1,
            (true, true) => filter.outliers.saturating_add(1),
        };
        // A large innovation is accepted sooner, before it grows into a jump.
        let needed = if distance_m > self.jump_m / 3.0 { 2 } else { 3 };
        let outlier = surprising && filter.outliers < needed;
        if !outlier {
            if surprising {
                filter.covariance.inflate(distance_m);
            }
            filter.covariance.correct(&mut filter.state, innovation_m, noise_m2);
            self.unfitted_pose = Some((sample.value, noise_m2));
        }
        self.filter = Some(filter);
        if outlier { PoseVerdict::Outlier } else { PoseVerdict::Used }
    }

    /// Discards the filter, which restarts from the next pose.
    pub fn lose_pose(&mut self) {
        (self.filter, self.unfitted_pose) = (None, None);
    }

    /// Drops what has been learned about the bench, so that one run does not affect the next.
    pub fn forget(&mut self, length_m: f64) {
        self.free_disturbance_m_s2 = Vec2::zeros();
        if let Some(filter) = &mut self.filter {
            self.tether.forget(filter.state.position_m, length_m);
            filter.covariance.forget_disturbance(&mut filter.state);
            // Whatever held the floater still until now may disturb it on release.
            let covariance = Covariance::after_first_sight(self.noise_m2() / 9.0);
            self.level = LevelFit::new(self.level.state(), covariance, &self.model);
        }
    }

    pub fn filtered_tension_n(&self) -> Option<f64> {
        self.tether.filtered_n()
    }

    /// The state at the horizon, or `None` until there is a pose. Only orbit mode needs the level fit. Without
    /// it, the smoothed state is the plain one and the level error is zero.
    #[inline(always)]
    pub fn estimate(&self, length_m: f64, with_level: bool) -> Option<Estimate> {
        let filter = self.filter.as_ref()?;
        let (mut state, mut smoothed) =
            (filter.state, if with_level { self.level.state() } else { filter.state });
        for (middle_s, step_s) in steps(filter.at_s, self.horizon_s) {
            let input_m_s2 = self.input_m_s2(middle_s);
            let known_m_s2 = self.acceleration_m_s2(&state, input_m_s2, middle_s) - state.disturbance_m_s2;
            state.advance(known_m_s2 + state.disturbance_m_s2, step_s);
            smoothed.advance(known_m_s2 + smoothed.disturbance_m_s2, step_s);
        }
        let table = self.table.latest();
        Some(Estimate {
            position_m: state.position_m,
            velocity_m_s: state.velocity_m_s,
            table_m_s2: table.value,
            table_m_s3: table.rate,
            disturbance_m_s2: if self.is_touching {
                self.free_disturbance_m_s2
            } else {
                state.disturbance_m_s2
            },
            table_m_s: self.table.integral_m_s(),
            level_m_s2: if with_level { self.level.level_m_s2(&self.model) } else { Vec2::zeros() },
            smoothed_m: smoothed.position_m,
            smoothed_m_s: smoothed.velocity_m_s,
            friction_m_s2: self.model.friction_at_m_s2(state.position_m, state.velocity_m_s),
            thrust_m_s2: self.thrust_history.at(self.horizon_s),
            tether: self.tether.estimate(state.position_m, length_m),
        })
    }

    /// Brings the level fit up to the filter's time. Call it once in every cycle, after the pose.
    pub fn fit_level(&mut self) {
        let Some(filter) = &self.filter else { return };
        for (middle_s, step_s) in steps(self.level_at_s, filter.at_s) {
            let table_m_s2 = self.table.acceleration_m_s2(middle_s);
            let mistimed_m_s2 = (table_m_s2 - self.table.acceleration_m_s2(middle_s - TIMING_ERROR_S)).norm();
            let noise_m2_s3 = self.pull_noise_m2_s3 + mistimed_m_s2.powi(2) * self.model.lag_s.max(0.2);
            let pull_m_s2 = self.faint_pull_history.at(middle_s) + self.thrust_history.at(middle_s);
            self.level.advance(&Forces { table_m_s2, pull_m_s2, noise_m2_s3 }, &self.model, step_s);
        }
        self.level_at_s = filter.at_s;
        if let Some((position_m, noise_m2)) = self.unfitted_pose.take() {
            self.level.correct(position_m, noise_m2);
        }
    }

    fn propagate(&self, filter: &mut Filter, to_s: f64) {
        for (middle_s, step_s) in steps(filter.at_s, to_s) {
            let input_m_s2 = self.input_m_s2(middle_s);
            let uncertain_m_s2 = (input_m_s2 - self.input_m_s2(middle_s - TIMING_ERROR_S)).norm();
            let accel_m2_s3 =
                self.process_noise.accel_m2_s3 + uncertain_m_s2.powi(2) * self.model.lag_s.max(0.2);
            filter.state.advance(self.acceleration_m_s2(&filter.state, input_m_s2, middle_s), step_s);
            filter.covariance.advance(step_s, ProcessNoise { accel_m2_s3, ..self.process_noise });
        }
        filter.at_s = filter.at_s.max(to_s);
    }

    fn input_m_s2(&self, at_s: f64) -> Vec2 {
        self.table.acceleration_m_s2(at_s) + self.pull_history.at(at_s) + self.thrust_history.at(at_s)
    }

    fn acceleration_m_s2(&self, state: &FilterState, input_m_s2: Vec2, at_s: f64) -> Vec2 {
        let free_m_s2 = input_m_s2
            + self.table.surplus_m_s2(at_s)
            + state.disturbance_m_s2
            + self.model.friction_at_m_s2(state.position_m, state.velocity_m_s);
        Vec2::from_fn(|axis, _| {
            let resting = state.position_m[axis].abs() > self.model.reach_m[axis] - RESTING_GAP_M
                && state.velocity_m_s[axis].abs() < RESTING_SPEED_M_S;
            if resting && free_m_s2[axis] * state.position_m[axis] > 0.0 { 0.0 } else { free_m_s2[axis] }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn advancing_the_table_a_period_early_changes_no_estimate_even_when_cycles_are_missed() {
        let bench = Bench::reference();
        let (period_s, [mut early, mut late]) = (bench.period_s(), [(); 2].map(|()| Estimator::new(&bench)));
        for estimator in [&mut early, &mut late] {
            estimator.advance(0.0, period_s, Some(Tilt::LEVEL), Mode::Tilt);
            estimator.observe_pose(Stamped { at_s: 0.0, value: Vec2::zeros() });
        }
        let mut horizon_s = 0.0;
        for (cycle, periods) in (0..).zip([1.0, 1.0, 4.0, 1.0, 2.0, 1.0, 9.0, 1.0]) {
            let legs = Tilt::from_degrees([0.1 * f64::from(cycle), -0.5]);
            early.advance_table(legs, horizon_s + period_s, period_s, Mode::Tilt);
            horizon_s += periods * period_s;
            let [early, late] = [&mut early, &mut late].map(|estimator| {
                estimator.advance(horizon_s, periods * period_s, Some(legs), Mode::Tilt);
                estimator.estimate(1.0, false).unwrap()
            });
            assert!(late.table_m_s2.x < 0.0);
            assert!((early.table_m_s2 - late.table_m_s2).norm() < 1e-14);
            assert!((early.velocity_m_s - late.velocity_m_s).norm() < 1e-14);
        }
    }
}
