//! The bench as the controller believes it, and the floater's state estimated from its sensors.

mod estimator;
mod history;
mod kalman;
mod lag;
mod model;
mod tether;
mod yaw;

pub use estimator::{Estimate, Estimator, MIN_CAMERA_NOISE_M, PoseVerdict};
pub use kalman::ProcessNoise;
pub use lag::{Lag, LagStep};
pub use model::Model;
pub use tether::contact_n;
pub use yaw::YawFilter;
