//! Fits a bench's physical parameters to recordings of it.
//!
//! The runs are cut into windows, of which every fourth is left out. A regression gives a first
//! guess, and multiple shooting refines it, on short windows and then on whole ones. The whole twin
//! then forecasts the windows that were left out, with the old parameters and with the new.

mod bench_file;
mod guess;
mod identification;
mod interval;
mod parameter;
mod shooting;
mod spans;

pub use bench_file::{draft_from, draft_of};
pub use identification::{FittedParameter, Identification, identify};
pub use parameter::Parameter;
