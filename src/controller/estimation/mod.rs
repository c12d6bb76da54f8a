//! The bench as the controller believes it, and the floater's state estimated from its sensors.

mod attitude;
mod defects;
mod docking;
mod estimator;
mod history;
mod kalman;
mod lag;
mod level;
mod model;
mod response;
mod steps;
mod table;
mod tether;
mod thrusters;
mod yaw;

pub use attitude::{Attitude, AttitudeEstimator};
pub use docking::DockingObserver;
pub use estimator::{Estimate, Estimator, MIN_CAMERA_NOISE_M, PoseVerdict};
pub use kalman::ProcessNoise;
pub use lag::{Lag, LagStep};
pub use model::{Model, STILL_M_S};
pub use tether::{TetherEstimate, contact_n};
pub use thrusters::ThrusterModel;
