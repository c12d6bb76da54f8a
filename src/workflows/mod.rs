//! Workflows built from runs or their recordings, and the simulation of a thrown net.

mod batch;
pub mod bode;
pub mod calibrate;
pub mod compare;
pub mod identify;
pub mod net;
mod pace;
pub mod prediction;
pub mod replay;
pub mod rerun;
pub mod rerun_law;
pub mod starter;
pub mod suite;
pub mod sweep;
pub mod trend;

pub use batch::Batch;
