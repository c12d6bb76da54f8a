//! The twin in real time behind ptys, UDP and Modbus, so that the real drivers run with no hardware.

mod camera;
mod description;
mod drive;
mod error;
mod exception;
mod handle;
mod load_cell;
mod manual;
mod modbus;
mod plant;
mod ports;
mod pty;
mod registers;
mod simulation;
#[cfg(test)]
mod tests;
mod thrusters;

pub use error::EmulatorError;
pub use handle::Emulator;
pub use plant::EmulatedBench;
pub use simulation::TrueState;
