//! A net thrown in free flight, and the target that it catches. No table or twin takes part.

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
