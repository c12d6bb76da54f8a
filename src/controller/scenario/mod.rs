//! Steps to requests, over time. Pure.

mod director;
mod resolve;
mod script;
mod sequencer;

pub use director::*;
pub use resolve::StepReader;
pub use script::*;
pub use sequencer::*;
