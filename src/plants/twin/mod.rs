//! The simulated bench. Pure and seeded: it reads no clock, and a step allocates nothing.
//!
//! [`Mechanics`] is the bare physics, driven by leg angles and tether length. [`Twin`] adds the
//! drives, the sensors and injected failures, and is a plant.

mod body;
mod drives;
mod elements;
mod injections;
mod instruments;
mod mechanics;
mod plant;
pub mod reduced;
mod sensor;
mod solver_limits;
mod space;
mod spool;
mod step_limit;
mod table;
#[cfg(test)]
mod tests;
mod tether;

pub use injections::Injections;
pub use mechanics::{Mechanics, State};
pub use plant::Twin;
pub use solver_limits::check_solver;
