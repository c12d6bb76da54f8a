//! What the cycle drives: the twin, real hardware, or the twin behind the hardware's wires.

mod clock;
pub mod emulator;
pub mod hardware;
pub mod twin;

pub use clock::Clock;
