//! Design and analysis of the position loops. The plant is Hill-Clohessy-Wiltshire motion in series with the
//! table's lag.

use std::f64::consts::PI;

use nalgebra::{Complex, DMatrix, dmatrix};

use super::poles::poles_of;
use super::riccati::optimal_gain;
use super::{Margins, Pole};
use crate::controller::estimation::{Estimate, Lag, LagStep, MIN_CAMERA_NOISE_M, Model, ProcessNoise};
use crate::controller::safety::{Brake, RAIL_MARGIN_M};
use crate::settings::{Bench, LqrWeights};
use crate::signals::{GRAVITY_M_S2, Pid, Vec2};

/// Gains on position, velocity, the table's acceleration and its jerk, on both axes and on one.
type Feedback = [[f64; 8]; 2];
type AxisFeedback = [f64; 4];

const MAX_OVERSHOOT: f64 = 0.01;
const MAX_OVERSHOOT_M: f64 = 0.003;
/// The share of `limits.speed_m_s` that a long move may reach.
const CRUISE_SHARE: f64 = 0.6;
/// The move distances with which an error limit is tested, as multiples of that limit.
const TRIAL_MOVES: [f64; 7] = [1.0, 3.0, 1.5, 0.7, 0.5, 0.35, 0.25];
/// The loop period above which moves are also checked against the brake, since braking begins a period late.
const SLOW_PERIOD_S: f64 = 0.025;

/// One step of a simulated move along x, toward a target at zero.
#[derive(Clone, Copy, Default)]
struct MoveState {
    error_m: f64,
    velocity_m_s: f64,
    table: Lag,
    legs_m_s2: f64,
    /// Whether the controller runs at this step.
    is_cycle: bool,
}

/// The linear plant that the position loops and the brake are designed for.
#[derive(PartialEq)]
pub struct PositionPlant {
    model: Model,
    mean_motion_rad_s: f64,
    pub command_delay_s: f64,
    /// The mean time from a camera exposure until the commands based on it take effect.
    camera_age_s: f64,
    camera_noise_m2_s: f64,
    max_speed_m_s: f64,
}

/// The per-axis gains, without the cross terms between x and y.
fn axes(feedback: &Feedback) -> [AxisFeedback; 2] {
    [0, 1].map(|axis| [0, 2, 4, 6].map(|column| feedback[axis][column + axis]))
}

/// The worse of a figure for the two axes. It is worked out once if they have the same gains.
fn worse_of_axes<T>(feedback: &Feedback, figure: impl Fn(AxisFeedback) -> T, worse: fn(T, T) -> T) -> T {
    let [x, y] = axes(feedback);
    if x == y { figure(x) } else { worse(figure(x), figure(y)) }
}

pub fn pid_as_feedback(Pid { kp, kd, .. }: Pid) -> Feedback {
    [[kp, 0.0, kd, 0.0, 0.0, 0.0, 0.0, 0.0], [0.0, kp, 0.0, kd, 0.0, 0.0, 0.0, 0.0]]
}

/// Whether every stop that the look-ahead would predict during a move ends within `room_m` past the target.
fn stops_within(brake: &Brake, states: impl Iterator<Item = MoveState>, room_m: f64) -> bool {
    const MOVING_M_S: f64 = 0.01;
    // The fraction that estimation noise may add to a predicted stopping distance.
    const NOISE_SHARE: f64 = 0.06;
    states.filter(|state| state.is_cycle && state.velocity_m_s > MOVING_M_S).all(|state| {
        let estimate = Estimate {
            position_m: Vec2::x() * state.error_m,
            velocity_m_s: Vec2::x() * state.velocity_m_s,
            table_m_s2: state.table.value,
            table_m_s3: state.table.rate,
            ..Estimate::default()
        };
        let legs_m_s2 = Vec2::x() * state.legs_m_s2;
        (brake.stopping_path(&estimate, legs_m_s2, legs_m_s2).take_while(|point| point.velocity_m_s.x > 0.0))
            .all(|point| point.position_m.x + NOISE_SHARE * (point.position_m.x - state.error_m) < room_m)
    })
}

impl PositionPlant {
    pub fn new(bench: &Bench, command_delay_s: f64, mean_motion_rad_s: f64) -> Self {
        let camera = &bench.camera.model;
        Self {
            model: Model::of(bench),
            mean_motion_rad_s,
            command_delay_s,
            camera_age_s: camera.delay_s + 0.5 / camera.rate_hz + command_delay_s,
            camera_noise_m2_s: camera.noise_m.max(MIN_CAMERA_NOISE_M).powi(2) / camera.rate_hz,
            max_speed_m_s: bench.limits.speed_m_s,
        }
    }

    fn lag_rad_s(&self) -> f64 {
        2.0 / self.model.lag_s
    }

    /// The matrices A and B of one axis without an orbit. The last state is jerk ÷ the lag's natural
    /// frequency, to keep the entries alike in size.
    fn axis(&self) -> (DMatrix<f64>, DMatrix<f64>) {
        let w = self.lag_rad_s();
        let a = dmatrix![0.0, 1.0, 0.0, 0.0; 0.0, 0.0, 1.0, 0.0; 0.0, 0.0, 0.0, w; 0.0, 0.0, -w, -2.0 * w];
        (a, dmatrix![0.0; 0.0; 0.0; w])
    }

    fn both_axes(&self) -> (DMatrix<f64>, DMatrix<f64>) {
        let ((a, b), n, both) = (self.axis(), self.mean_motion_rad_s, DMatrix::identity(2, 2));
        let mut a = a.kronecker(&both);
        (a[(2, 0)], a[(2, 3)], a[(3, 2)]) = (3.0 * n * n, 2.0 * n, -2.0 * n);
        (a, b.kronecker(&both))
    }

    /// The scale of a state of [`Self::both_axes`]. Dividing a gain by it gives the gain on the physical
    /// state.
    fn unit_of(&self, column: usize) -> f64 {
        if column < 6 { 1.0 } else { self.lag_rad_s() }
    }

    pub fn lqr(&self, weights: &LqrWeights) -> Option<Feedback> {
        let (a, b) = self.both_axes();
        let gain = optimal_gain(&a, &b, &[weights.q, [0.0; 4]].concat(), &weights.r)?;
        Some([0, 1].map(|row| std::array::from_fn(|column| gain[(row, column)] / self.unit_of(column))))
    }

    /// The LQR for the default weights, adjusted for this bench. The velocity weights are raised until a move
    /// hardly overshoots, since a target may lie close to a rail. The input weights are raised until the
    /// delay margin covers the bus's jitter.
    pub fn robust_lqr(&self) -> Option<(LqrWeights, Feedback)> {
        let mut weights = LqrWeights::default();
        // An orbit's gains couple the axes, so one axis taken alone would seem to overshoot whatever the
        // weights.
        let without_orbit = Self { mean_motion_rad_s: 0.0, ..*self };
        for _ in 0..24 {
            let plain = without_orbit.lqr(&weights)?;
            if self.long_move(axes(&plain)[0], 1e-4, 1.0).1 > MAX_OVERSHOOT {
                weights.q[2..].iter_mut().for_each(|weight| *weight *= 2.0);
                continue;
            }
            let feedback = if self.mean_motion_rad_s == 0.0 { plain } else { self.lqr(&weights)? };
            let needed_s = self.command_delay_s + self.model.period_s;
            if self.margins(&feedback, 0.0).delay_s.is_none_or(|s| s >= needed_s) {
                return Some((weights, feedback));
            }
            weights.r = weights.r.map(|weight| 2.0 * weight);
        }
        Some((weights, self.lqr(&weights)?))
    }

    /// A PD that is nearly as fast as this lag allows. The estimator already removes steady errors, so an
    /// integrator would only add overshoot.
    pub fn pid(&self) -> Pid {
        let bandwidth_rad_s =
            (2.0 / (self.model.lag_s + self.model.period_s / 2.0 + self.command_delay_s)).min(12.0);
        Pid { kp: 0.017 * bandwidth_rad_s.powi(2), ki: 0.0, kd: 0.21 * bandwidth_rad_s }
    }

    /// The brake's gains: an LQR that weights only velocity. It is more aggressive than any position loop, so
    /// that it can always stop sooner.
    pub fn brake(&self) -> Option<[f64; 3]> {
        let on_velocity = (5.0 + 6.0 * self.model.lag_s)
            .min(0.35 / (self.model.period_s + self.command_delay_s) + 6.0 * self.model.lag_s);
        let (a, b) = self.axis();
        let gain = optimal_gain(
            &a.remove_row(0).remove_column(0),
            &b.remove_row(0),
            &[on_velocity.powi(2), 0.0, 0.0],
            &[1.0],
        )?;
        Some([gain[0], gain[1], gain[2] / self.lag_rad_s()])
    }

    /// The limit for the position error: the largest with which a move of any length, saturation included,
    /// stays below cruising speed and overshoots by less than a target's margin from the rails.
    pub fn max_error_m(&self, feedback: &Feedback) -> f64 {
        worse_of_axes(feedback, |axis| self.axis_max_error_m(axis), f64::min)
    }

    /// The speed that a move across the table reaches, along the slower axis.
    pub fn top_speed_m_s(&self, feedback: &Feedback, max_error_m: f64) -> f64 {
        let span_m = 2.0 * self.model.reach_m.norm();
        worse_of_axes(feedback, |axis| self.long_move(axis, span_m, max_error_m).0, f64::min)
    }

    fn axis_max_error_m(&self, feedback: AxisFeedback) -> f64 {
        let span_m = 2.0 * self.model.reach_m.norm();
        let (_, linear_overshoot) = self.long_move(feedback, 1e-4, span_m);
        if linear_overshoot.is_nan() || linear_overshoot > 1.0 {
            // No limit makes unstable gains safe. Whether they may run is decided elsewhere.
            return span_m;
        }
        // The user's gains may overshoot even in the linear range, which no limit on the error would cure.
        let own_share = if linear_overshoot > MAX_OVERSHOOT { 1.2 * linear_overshoot } else { 0.0 };
        let mut model = self.model;
        model.tethered = false;
        let brake = self.brake().filter(|_| model.period_s > SLOW_PERIOD_S);
        let brake = brake.map(|gains| Brake { model: &model, gains });
        let is_safe = |max_error_m: &f64| {
            TRIAL_MOVES.map(|factor| span_m.min(factor * max_error_m)).into_iter().all(|distance_m| {
                let states = || self.move_states(feedback, distance_m, *max_error_m);
                let own_m = own_share * distance_m;
                let is_within_limits = |state: MoveState| {
                    state.velocity_m_s.abs() < CRUISE_SHARE * self.max_speed_m_s
                        && state.error_m - own_m < MAX_OVERSHOOT_M
                };
                states().all(is_within_limits)
                    && brake.as_ref().is_none_or(|brake| stops_within(brake, states(), own_m + RAIL_MARGIN_M))
            })
        };
        let mut candidates_m = (0..20).map(|tries| span_m * 0.8_f64.powi(tries));
        candidates_m.find(is_safe).unwrap_or(span_m * 0.8_f64.powi(20))
    }

    /// Simulates a move. Returns its peak speed, and its overshoot as a fraction of the distance.
    fn long_move(&self, feedback: AxisFeedback, distance_m: f64, max_error_m: f64) -> (f64, f64) {
        self.move_states(feedback, distance_m, max_error_m).fold(
            (0.0, 0.0),
            |(peak_m_s, overshoot), state| {
                (state.velocity_m_s.abs().max(peak_m_s), (state.error_m / distance_m).max(overshoot))
            },
        )
    }

    fn move_states(
        &self,
        [on_position, on_velocity, on_acceleration, on_jerk]: AxisFeedback,
        distance_m: f64,
        max_error_m: f64,
    ) -> impl Iterator<Item = MoveState> {
        let model = &self.model;
        let step_s = (model.lag_s / 20.0).max(0.02);
        let cycle_steps = (model.period_s / step_s).round().max(1.0) as u32;
        let (lag_step, max_change_m_s2) =
            (LagStep::new(model.lag_s, step_s), GRAVITY_M_S2 * model.max_rate_rad_s * step_s);
        let mut state = MoveState { error_m: -distance_m, is_cycle: true, ..MoveState::default() };
        let mut wanted_m_s2 = 0.0;
        (1..=600).map(move |step| {
            if state.is_cycle {
                wanted_m_s2 = -(on_position * state.error_m.clamp(-max_error_m, max_error_m)
                    + on_velocity * state.velocity_m_s
                    + on_acceleration * state.table.value.x
                    + on_jerk * state.table.rate.x);
            }
            let change_m_s2 =
                wanted_m_s2.clamp(-model.max_accel_m_s2, model.max_accel_m_s2) - state.legs_m_s2;
            state.legs_m_s2 += change_m_s2.clamp(-max_change_m_s2, max_change_m_s2);
            state.table.advance(Vec2::x() * state.legs_m_s2, &lag_step);
            state.velocity_m_s += state.table.value.x * step_s;
            state.error_m += state.velocity_m_s * step_s;
            state.is_cycle = step % cycle_steps == 0;
            state
        })
    }

    /// The poles of the sampled loop. The estimator predicts across the delays, so they add none.
    pub fn poles(&self, feedback: &Feedback, ki: f64) -> Vec<Pole> {
        let (a, b) = self.both_axes();
        let states = if ki == 0.0 { 8 } else { 10 };
        let mut held = DMatrix::zeros(states + 2, states + 2);
        held.view_mut((0, 0), (8, 8)).copy_from(&a);
        held.view_mut((0, states), (8, 2)).copy_from(&b);
        held.view_mut((8, 0), (states - 8, states - 8)).fill_with_identity();
        let gain = DMatrix::from_fn(2, states, |row, column| match feedback[row].get(column) {
            Some(gain) => gain * self.unit_of(column),
            None => ki * f64::from(column == 8 + row),
        });
        let period_s = self.model.period_s;
        let step = (held * period_s).exp();
        let closed = step.view((0, 0), (states, states)) - step.view((0, states), (states, 2)) * gain;
        poles_of(closed, |z| z.ln() / period_s)
    }

    /// The margins of the worse axis.
    pub fn margins(&self, feedback: &Feedback, ki: f64) -> Margins {
        self.margins_with(feedback, ki, &|_| Complex::from(1.0))
    }

    /// Like [`Self::margins`], for a table whose frequency response is the model's times `ratio`, a function
    /// of rad/s.
    pub fn margins_with(&self, feedback: &Feedback, ki: f64, ratio: &dyn Fn(f64) -> Complex<f64>) -> Margins {
        worse_of_axes(feedback, |axis| self.axis_margins(axis, ki, ratio), Margins::worse)
    }

    /// The margins of one axis, with the loop broken between the table and the floater. The estimator knows
    /// the command, so only a mismatch between bench and model feeds back through the camera.
    fn axis_margins(
        &self,
        [on_position, on_velocity, on_acceleration, on_jerk]: AxisFeedback,
        ki: f64,
        ratio: &dyn Fn(f64) -> Complex<f64>,
    ) -> Margins {
        let Some([l1, l2, l3]) = self.estimator_gains() else { return Margins::default() };
        let age_s = self.camera_age_s;
        let open_loop = |s: Complex<f64>| {
            let table = (-s * (self.model.period_s / 2.0)).exp() / (s / self.lag_rad_s() + 1.0).powi(2);
            let on_position = ki / s + on_position;
            let modelled = table * (on_position / (s * s) + on_velocity / s + on_acceleration + s * on_jerk);
            let disturbance = s * s * l3;
            let velocity = s * s * l2 + s * l3 + disturbance * age_s;
            let position = s * s * l1 + s * l2 + l3 + (velocity - disturbance * (age_s / 2.0)) * age_s;
            let corrections =
                on_position * position + velocity * on_velocity + disturbance * (1.0 + on_acceleration);
            let seen = table / (s * s) * (-s * age_s).exp() * corrections / (((s + l1) * s + l2) * s + l3);
            ratio(s.im) * seen / (modelled + 1.0 - seen)
        };
        Margins::of(open_loop, PI / self.model.period_s)
    }

    /// The Kalman filter's steady-state gains, computed as the LQR gains of the dual system.
    fn estimator_gains(&self) -> Option<[f64; 3]> {
        let transposed = dmatrix![0.0, 0.0, 0.0; 1.0, 0.0, 0.0; 0.0, 1.0, 0.0];
        let ProcessNoise { accel_m2_s3, disturbance_m2_s5 } = ProcessNoise::FOR_FEEDBACK;
        let noises = [0.0, accel_m2_s3, disturbance_m2_s5];
        let gain = optimal_gain(&transposed, &dmatrix![1.0; 0.0; 0.0], &noises, &[self.camera_noise_m2_s])?;
        Some([gain[0], gain[1], gain[2]])
    }
}
