//! Tests across modules: mostly the cycle closed on the twin, in this process and in lockstep.

pub mod campaign;
mod daemon_campaign;
mod experiments;
mod faults;
mod hostile_law;
mod layering;
pub mod rig;
mod smoothness;
mod stopping_bound;
