//! Drivers for the sensors that send by themselves, over a serial port or UDP.

mod camera;
mod frames;
mod load_cell;
mod order;
mod port;

pub use camera::Camera;
pub use load_cell::{LoadCell, LoadOutlet};
