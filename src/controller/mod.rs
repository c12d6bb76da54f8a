//! Everything between a reading and a command. Pure: no clock, no I/O, no lock.

pub mod cycle;
pub mod design;
pub mod estimation;
pub mod laws;
pub mod safety;
pub mod scenario;
