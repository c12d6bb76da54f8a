//! The plants that the cycle can control: the twin, real hardware, and the emulator, which is the twin behind
//! the hardware's protocols.

mod clock;
pub mod emulator;
pub mod hardware;
pub mod twin;

pub use clock::Clock;
