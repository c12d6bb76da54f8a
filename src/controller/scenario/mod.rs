//! Turns a scenario's steps into timed requests. Pure.

mod director;
mod ending;
mod resolve;
mod script;
mod sequencer;

pub use director::*;
pub use ending::Ending;
pub use resolve::StepReader;
pub use script::*;
pub use sequencer::*;
