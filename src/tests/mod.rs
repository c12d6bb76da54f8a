//! The cycle closed on the twin, in this process and in lockstep.

mod campaign;
mod experiments;
mod faults;
pub mod rig;
mod smoothness;
