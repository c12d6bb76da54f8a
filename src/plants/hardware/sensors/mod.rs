//! Drivers for the sensors that send by themselves, over a serial port or UDP.

mod camera;
mod error;
mod frames;
mod lateness;
mod load_cell;
mod order;
mod port;
mod track;

pub use camera::{Camera, TimedPose};
pub use load_cell::{LoadCell, LoadOutlet};
