//! The tether: a chain of point masses, joined by XPBD distance constraints that only pull.

mod chain;
mod contact;
#[cfg(test)]
mod inspect;
mod obstacles;
mod solve;
mod tridiagonal;
mod winding;
mod workspace;

pub use chain::{Fibre, Surroundings, Tether};
pub use obstacles::{Cylinder, Obstacles};
