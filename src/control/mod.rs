//! PID, LQR, the estimator, orbit emulation and gain design. Pure.
//!
//! Every law works in the acceleration that the tilt gives the floater, in bench m/s². Only
//! [`TiltLimiter`] turns that into angles.

mod brake;
mod controller;
pub mod design;
mod estimator;
mod integrator;
mod kalman;
mod lag;
mod limiter;
mod model;
mod orbit;
mod position;
mod reference;
mod spool;
mod tension;
mod tether;
mod timeline;

pub use brake::Brake;
pub use controller::{Controller, Inputs, Targets};
pub use estimator::{Estimate, Estimator, PoseVerdict};
pub use limiter::TiltLimiter;
pub use model::Model;
pub use orbit::{orbit_motion, orbital_forces};
pub use reference::{Kinematics, profile_at};
pub use spool::SpoolRamp;
pub use tether::contact_n;
