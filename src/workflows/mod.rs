//! Jobs that are made of runs or of their recordings.

mod batch;
pub mod calibrate;
pub mod compare;
pub mod identify;
pub mod prediction;
pub mod replay;
pub mod rerun;
pub mod rerun_law;
pub mod suite;
pub mod sweep;
pub mod trend;

pub use batch::Batch;
