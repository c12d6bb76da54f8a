//! The estimate of the floater's yaw and yaw rate, from the camera and the commanded thrust.
//!
//! The rotation due to the thrusters is known from their model, without delay. The filter tracks only the
//! rest of the measured yaw.

use nalgebra::{Rotation2, Vector3};

use super::history::VectorHistory;
use super::thrusters::ThrusterModel;
use super::yaw::YawFilter;
use crate::settings::Bench;
use crate::signals::{Stamped, Thrust, Vec2, wrapped_rad};

/// The longest gap between two frames before the filter restarts.
const LONGEST_GAP_S: f64 = 0.5;

/// The floater's estimated rotational state at the present time.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Attitude {
    /// The yaw, within ±π.
    pub yaw_rad: f64,
    pub rate_rad_s: f64,
    /// The angular acceleration from the thrusters, after their lag.
    pub thrust_rad_s2: f64,
    /// The angular acceleration that the thrusters do not explain. It is zero without thrusters.
    pub disturbance_rad_s2: f64,
}

impl Attitude {
    /// The yaw and yaw rate, predicted ahead by the thrusters' lag. They respond to a command without lag.
    pub fn ahead_of_lag(&self, lag_s: f64) -> (f64, f64) {
        let accel_rad_s2 = self.thrust_rad_s2 + self.disturbance_rad_s2;
        (self.yaw_rad + self.rate_rad_s * lag_s, self.rate_rad_s + accel_rad_s2 * lag_s)
    }
}

/// The yaw filter, with the model of the thrusters that feeds it.
#[derive(Debug)]
pub struct AttitudeEstimator {
    thrusters: Option<ThrusterModel>,
    camera_delay_s: f64,
    filter: YawFilter,
    /// The body-frame force along x and y, and the torque: as last commanded, and as `given` after the lag.
    commanded: Vector3<f64>,
    given: Vector3<f64>,
    /// The total angle (in x) and the total yaw rate (in y) that the thrusters' torque has produced.
    turned: Vec2,
    turned_history: VectorHistory,
}

impl AttitudeEstimator {
    pub fn new(bench: &Bench) -> Self {
        let thrusters = ThrusterModel::of(bench);
        let rate_hz = if thrusters.is_some() { bench.timing.rate_hz } else { 0.0 };
        Self {
            thrusters,
            camera_delay_s: bench.camera.model.delay_s,
            filter: thrusters
                .map_or_else(YawFilter::default, |model| YawFilter::driven(model.yaw_loop_rad_s)),
            commanded: Vector3::zeros(),
            given: Vector3::zeros(),
            turned: Vec2::zeros(),
            turned_history: VectorHistory::for_rate(rate_hz),
        }
    }

    /// Records the thrust command that applies from now on.
    pub fn command(&mut self, thrust: Thrust) {
        self.commanded = thrust.as_array().into();
    }

    /// Advances to `clock_s`. Returns the thrusters' mean acceleration over the interval, in the bench frame.
    pub fn advance(&mut self, clock_s: f64, elapsed_s: f64) -> Option<Stamped<Vec2>> {
        let model = self.thrusters.filter(|_| elapsed_s > 0.0)?;
        let change = (self.commanded - self.given) * (1.0 - (-elapsed_s / model.lag_s).exp());
        let mean = self.commanded - change * (model.lag_s / elapsed_s);
        self.given += change;
        let gained_rad_s = mean.z / model.inertia_kg_m2 * elapsed_s;
        self.turned += Vec2::new((self.turned.y + gained_rad_s / 2.0) * elapsed_s, gained_rad_s);
        self.turned_history.push(clock_s, self.turned);

        let now = self.at(clock_s).unwrap_or_default();
        let heading = Rotation2::new(now.yaw_rad - now.rate_rad_s * elapsed_s / 2.0);
        Some(Stamped { at_s: clock_s - elapsed_s / 2.0, value: heading * mean.xy() / model.mass_kg })
    }

    /// Takes a measured yaw, stamped with its arrival time.
    pub fn observe(&mut self, seen_rad: Stamped<f64>) {
        let at_s = seen_rad.at_s - self.camera_delay_s;
        let turned = self.turned_history.at(at_s);
        if self.thrusters.is_some() && self.filter.age_s(at_s) > LONGEST_GAP_S {
            self.filter.restart(-turned.y);
        }
        self.filter.observe(Stamped { at_s, value: seen_rad.value - turned.x });
    }

    /// The attitude at `clock_s`, or `None` until the camera has seen the floater.
    pub fn at(&self, clock_s: f64) -> Option<Attitude> {
        let (yaw_rad, rate_rad_s) = self.filter.at(clock_s)?;
        let Some(model) = self.thrusters else {
            return Some(Attitude { yaw_rad, rate_rad_s, ..Attitude::default() });
        };
        Some(Attitude {
            yaw_rad: wrapped_rad(yaw_rad + self.turned.x),
            rate_rad_s: rate_rad_s + self.turned.y,
            thrust_rad_s2: self.given.z / model.inertia_kg_m2,
            disturbance_rad_s2: self.filter.accel_rad_s2(),
        })
    }
}
