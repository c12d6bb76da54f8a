//! How to reach the devices.
//!
//! Every key is optional here. The emulator completes a partial section, and the hardware plant
//! refuses one, naming the key that it lacks.

mod camera;
mod drives;
mod link;
mod load_cell;

pub use camera::*;
pub use drives::*;
pub use link::*;
pub use load_cell::*;
