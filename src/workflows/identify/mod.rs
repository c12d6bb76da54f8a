//! Fits a bench's physical parameters to recordings of it.
//!
//! The runs are cut into windows, and every fourth one is held out. A regression gives a first guess, and
//! multiple shooting refines it, first on short windows and then on whole ones. Defects that the data do not
//! support are dropped. Forecasts with the result then give the verdict on the fit.

mod bench_file;
mod coordinates;
mod fixed;
mod guess;
mod identification;
mod interval;
mod selection;
mod shooting;
mod spans;

pub use bench_file::{draft_from, draft_of};
pub use identification::{FitOptions, FittedParameter, Identification, identify, report_timing_s};
