//! The control laws: PID, LQR, tension and orbit emulation.
//!
//! Every law works in the acceleration that the tilt gives the floater, in bench m/s². Only
//! [`super::safety::TiltLimiter`] turns that into angles.

mod controller;
mod integrator;
mod orbit;
mod position;
mod reference;
mod tension;

pub use controller::{Controller, Inputs, Targets};
pub use orbit::{orbit_motion, orbital_forces};
pub use reference::{Kinematics, profile_at};
