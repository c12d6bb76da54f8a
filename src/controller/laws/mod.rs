//! The control laws: tilt, position by LQR or PID, tension, orbit emulation and the user's own.
//!
//! Every law works in the acceleration that the tilt gives the floater, in bench m/s². Only
//! [`super::safety::TiltLimiter`] turns that into angles. Each law has a file of its own and is a
//! variant of `law::Law`. [`Controller`] adds what they share: orbital forces and the hand-over.

mod bounce;
mod context;
mod controller;
mod external;
mod flight;
mod hcw;
mod ideal;
mod integrator;
mod law;
mod lqr;
mod orbit;
mod pid;
mod position;
mod reference;
mod spool;
mod tension;
mod thrust;
mod tilt;
mod virtual_mass;
mod yaw;

pub use context::{LawInputs, LawOutput, Targets};
pub use controller::Controller;
pub use flight::MEASURING_S;
pub use hcw::{orbit_motion, orbital_forces};
pub use reference::{Kinematics, trajectory_at};
pub use spool::spool_speed_m_s;
pub use thrust::ThrustControl;
pub use virtual_mass::VirtualMass;
pub use yaw::rate_torque_n_m;
