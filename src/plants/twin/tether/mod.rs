//! The tether: a chain of point masses, joined by XPBD distance constraints that only pull.

mod block_tridiagonal;
mod chain;
mod contact;
mod coupled;
#[cfg(test)]
mod inspect;
mod linearise;
mod obstacles;
mod solve;
mod split;
mod tridiagonal;
mod winding;
mod workspace;

pub use chain::{Fibre, Surroundings, Tether};
pub use obstacles::{Cylinder, Obstacles};
