//! The estimate of the table's level error, fitted over every hold, which is a time in which a loop steers
//! the floater.
//!
//! The main estimator's disturbance tracks whatever acts on the floater, which suits a feedback loop. Orbit
//! emulation must cancel only the part that would not exist in space. So this second filter models the level
//! error as a constant, includes even the smallest pull of the tether, and treats a large innovation as an
//! impulse. Outside a hold it freezes the level error, and goes on tracking the floater.

use super::kalman::{Covariance, DISTURBANCE_PRIOR_M_S2, FilterState, ProcessNoise};
use super::model::{Model, STILL_M_S};
use super::response::ResponseFit;
use crate::signals::Vec2;

/// A fitted level replaces the calibrated one only if they differ by this many standard deviations.
const SIGNIFICANT_SIGMAS: f64 = 3.0;
const KICK_SIGMAS: f64 = 4.5;
/// The weight of one pose in the running mean of the innovations, which detects an impulse.
const MEAN_SHARE: f64 = 0.1;
/// The least process noise, which even an undisturbed bench has.
const QUIET_M2_S3: f64 = 1e-10;
/// The correlation time of an error in the friction or in the tether's pull.
const ERROR_LASTS_S: f64 = 0.3;
/// The relative uncertainty of the friction on a moving floater, and of the tether's pull.
const UNCERTAIN_SHARE: f64 = 0.05;
/// The least speed at which the table's response is fitted. Slower motion mostly shows backlash and friction.
const MOVING_M_S: f64 = 0.005;
/// The distance from a rail within which the rail may be pushing on the floater.
const RAIL_GAP_M: f64 = 0.003;
const ON_A_RAIL_M2_S3: f64 = 1e-2;

/// The known accelerations of the floater during one step of the fit.
pub struct Forces {
    pub table_m_s2: Vec2,
    /// The acceleration from the tether and the thrusters.
    pub pull_m_s2: Vec2,
    /// The spectral density of the errors in these accelerations.
    pub noise_m2_s3: f64,
}

/// A Kalman filter whose disturbance is constant.
#[derive(Debug, Clone, Copy)]
pub struct LevelFit {
    state: FilterState,
    pub response: ResponseFit,
    covariance: Covariance,
    mean_innovation_m: Vec2,
    is_holding: bool,
    /// The fitted level error and its standard deviation, as of the last pose of a hold.
    fitted_m_s2: Vec2,
    spread_m_s2: f64,
    held_s: f64,
    /// The part of `held_s` in which friction may have held the floater still.
    still_s: f64,
}

impl LevelFit {
    /// A fit that knows only the calibrated level.
    pub fn new(state: FilterState, mut covariance: Covariance, model: &Model) -> Self {
        covariance.set_disturbance_spread(0.0);
        Self {
            state: FilterState { disturbance_m_s2: Vec2::zeros(), ..state },
            response: ResponseFit::new(model),
            covariance,
            mean_innovation_m: Vec2::zeros(),
            is_holding: false,
            fitted_m_s2: Vec2::zeros(),
            spread_m_s2: DISTURBANCE_PRIOR_M_S2,
            held_s: 0.0,
            still_s: 0.0,
        }
    }

    pub fn state(&self) -> FilterState {
        self.response.corrected(self.state)
    }

    /// The acceleration from the level error. It is zero unless the fit is statistically significant.
    pub fn level_m_s2(&self, model: &Model) -> Vec2 {
        let hidden_m_s2 = model.friction_m_s2 * self.still_s / self.held_s.max(model.period_s);
        let (shift_m_s2, shift_spread_m_s2) = self.response.level_shift_m_s2();
        let (fitted_m_s2, spread_m_s2) =
            (self.fitted_m_s2 + shift_m_s2, self.spread_m_s2.hypot(shift_spread_m_s2));
        let is_shown = fitted_m_s2.norm() > SIGNIFICANT_SIGMAS * spread_m_s2 + hidden_m_s2;
        if is_shown { fitted_m_s2 } else { Vec2::zeros() }
    }

    pub fn set_holding(&mut self, is_holding: bool, model: &Model) {
        if std::mem::replace(&mut self.is_holding, is_holding) != is_holding {
            self.state.disturbance_m_s2 = if is_holding { self.fitted_m_s2 } else { self.level_m_s2(model) };
            self.covariance.set_disturbance_spread(if is_holding { self.spread_m_s2 } else { 0.0 });
            self.response.set_holding(is_holding);
        }
    }

    pub fn advance(&mut self, forces: &Forces, model: &Model, step_s: f64) {
        let FilterState { position_m, velocity_m_s, disturbance_m_s2 } = self.state;
        let is_still = velocity_m_s.norm() < 2.0 * STILL_M_S;
        let uncertain_m_s2 = model.friction_m_s2 * if is_still { 1.0 } else { UNCERTAIN_SHARE }
            + UNCERTAIN_SHARE * forces.pull_m_s2.norm();
        let is_on_a_rail = (model.reach_m - position_m.abs()).min() < RAIL_GAP_M;
        let floor_m2_s3 = if is_on_a_rail { ON_A_RAIL_M2_S3 } else { QUIET_M2_S3 };
        let accel_m2_s3 = floor_m2_s3 + forces.noise_m2_s3 + uncertain_m_s2.powi(2) * ERROR_LASTS_S;
        let known_m_s2 =
            forces.table_m_s2 + forces.pull_m_s2 + model.friction_at_m_s2(position_m, velocity_m_s);
        self.state.advance(known_m_s2 + disturbance_m_s2, step_s);
        self.response.advance(forces.table_m_s2, model, step_s);
        self.covariance.advance(step_s, ProcessNoise { accel_m2_s3, disturbance_m2_s5: 0.0 });
        if self.is_holding {
            self.held_s += step_s;
            self.still_s += if is_still { step_s } else { 0.0 };
        }
    }

    pub fn correct(&mut self, position_m: Vec2, noise_m2: f64) {
        let innovation_m = position_m - self.state.position_m;
        let surprise_m = position_m - self.state().position_m;
        self.mean_innovation_m += (surprise_m - self.mean_innovation_m) * MEAN_SHARE;
        let usual_m2 = noise_m2 * MEAN_SHARE / 2.0 + self.covariance.position_m2();
        if self.mean_innovation_m.norm() > KICK_SIGMAS * usual_m2.sqrt() {
            self.covariance.inflate_motion(surprise_m.norm());
            self.mean_innovation_m = Vec2::zeros();
        }
        if self.is_holding && self.state.velocity_m_s.norm() > MOVING_M_S {
            self.response.learn(innovation_m, self.covariance.position_m2() + noise_m2);
        }
        let gain = self.covariance.correct(&mut self.state, innovation_m, noise_m2);
        self.response.correct(gain, self.is_holding);
        if self.is_holding {
            self.fitted_m_s2 = self.state.disturbance_m_s2;
            self.spread_m_s2 = self.covariance.disturbance_spread_m_s2();
        }
    }
}
