//! A Kalman filter for position, velocity and an unexplained acceleration.
//!
//! Both axes have the same model and the same noise, so they share one covariance.

use nalgebra::{Matrix3, Vector3, matrix, vector};

use crate::signals::Vec2;

/// The process noise, as spectral densities of what the model leaves out.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct ProcessNoise {
    /// The density of white acceleration noise.
    pub accel_m2_s3: f64,
    /// The density of the disturbance's random walk, which allows for a table that is not perfectly flat.
    pub disturbance_m2_s5: f64,
}

impl ProcessNoise {
    /// For feedback control. The filter is fast enough that the position loops keep their margins when the
    /// model is wrong.
    pub const FOR_FEEDBACK: Self = Self { accel_m2_s3: 4e-7, disturbance_m2_s5: 2e-7 };
    /// For contact, whose force is unknown and intermittent.
    pub const FOR_CONTACT: Self = Self { accel_m2_s3: 4e-6, disturbance_m2_s5: 5e-5 };
    /// For orbit mode. An orbit turns 0.1 mm/s of error at its release into 3 mm, so the filter must average
    /// for long.
    pub const FOR_ORBIT: Self = Self { accel_m2_s3: 1e-9, disturbance_m2_s5: 1e-10 };
}

/// The disturbance's prior standard deviation, which is the acceleration from a level error of 0.1°.
pub const DISTURBANCE_PRIOR_M_S2: f64 = 0.017;
const SPEED_PRIOR_M_S: f64 = 0.05;
const NOTICED_AFTER_S: f64 = 0.15;

/// The filter's state: the floater's motion and the disturbance on it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct FilterState {
    pub position_m: Vec2,
    pub velocity_m_s: Vec2,
    pub disturbance_m_s2: Vec2,
}

impl FilterState {
    pub fn advance(&mut self, acceleration_m_s2: Vec2, step_s: f64) {
        self.position_m += (self.velocity_m_s + acceleration_m_s2 * (step_s / 2.0)) * step_s;
        self.velocity_m_s += acceleration_m_s2 * step_s;
    }

    pub fn correct(&mut self, gain: Vector3<f64>, innovation_m: Vec2) {
        self.position_m += innovation_m * gain.x;
        self.velocity_m_s += innovation_m * gain.y;
        self.disturbance_m_s2 += innovation_m * gain.z;
    }
}

/// The covariance of position, velocity and disturbance, which is the same on both axes.
#[derive(Debug, Clone, Copy)]
pub struct Covariance(Matrix3<f64>);

impl Covariance {
    pub fn after_first_sight(noise_m2: f64) -> Self {
        Self(Matrix3::from_diagonal(&vector![
            noise_m2,
            SPEED_PRIOR_M_S.powi(2),
            DISTURBANCE_PRIOR_M_S2.powi(2)
        ]))
    }

    pub fn position_m2(&self) -> f64 {
        self.0.m11
    }

    pub fn disturbance_spread_m_s2(&self) -> f64 {
        self.0.m33.sqrt()
    }

    pub fn advance(&mut self, step_s: f64, noise: ProcessNoise) {
        let h = step_s;
        let transition = matrix![1.0, h, h * h / 2.0; 0.0, 1.0, h; 0.0, 0.0, 1.0];
        let white = matrix![h * h * h / 3.0, h * h / 2.0, 0.0; h * h / 2.0, h, 0.0; 0.0, 0.0, 0.0];
        self.0 = transition * self.0 * transition.transpose() + white * noise.accel_m2_s3;
        self.0.m33 += noise.disturbance_m2_s5 * h;
    }

    /// Inflates the covariance after something unmodelled, such as a rail, a hand or a snag, has moved the
    /// floater by `surprise_m`. The cause may be an impulse or a lasting force.
    pub fn inflate(&mut self, surprise_m: f64) {
        self.inflate_motion(surprise_m);
        self.0.m33 += (surprise_m / NOTICED_AFTER_S.powi(2)).powi(2);
    }

    /// Like [`Self::inflate`], but for an impulse, so the disturbance's variance is unchanged.
    pub fn inflate_motion(&mut self, surprise_m: f64) {
        self.0.m11 += surprise_m.powi(2);
        self.0.m22 += (2.0 * surprise_m / NOTICED_AFTER_S).powi(2);
    }

    pub fn forget_disturbance(&mut self, state: &mut FilterState) {
        state.disturbance_m_s2 = Vec2::zeros();
        self.set_disturbance_spread(DISTURBANCE_PRIOR_M_S2);
    }

    /// Sets the disturbance's standard deviation, and clears its correlations. At zero, no pose changes the
    /// disturbance.
    pub fn set_disturbance_spread(&mut self, spread_m_s2: f64) {
        self.0.row_mut(2).fill(0.0);
        self.0.column_mut(2).fill(0.0);
        self.0.m33 = spread_m_s2.powi(2);
    }

    /// The measurement update. Returns the Kalman gain that it used.
    pub fn correct(&mut self, state: &mut FilterState, innovation_m: Vec2, noise_m2: f64) -> Vector3<f64> {
        let spread_m2 = self.0.m11 + noise_m2;
        let gain = self.0.column(0) / spread_m2;
        state.correct(gain, innovation_m);
        self.0 -= gain * gain.transpose() * spread_m2;
        gain
    }
}
