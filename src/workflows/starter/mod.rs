//! A bench file and scenarios to start from, for a bench of any size.

mod bench;
mod scenarios;

pub use bench::Outline;
pub use scenarios::fitted_scenarios;
