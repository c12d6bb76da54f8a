//! Simulation of a net thrown in free flight, and of the target that it catches. The table and the twin are
//! not involved.

mod contact;
mod flight;
mod hull;
mod lanes;
mod mesh;
mod page;
mod pictures;
mod plan;
mod results;
mod settings;
mod solver;
mod study;
mod target;
#[cfg(test)]
mod tests;
mod tracks;

pub use results::NetResults;
pub use study::Study;
