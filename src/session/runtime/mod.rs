//! Runs the cycle against a plant: in lockstep, or on its own thread in real time.
//!
//! ```text
//!  Interrupts ─► cycle's thread ─► wait-free queue ─► recorder's thread ─► Consumer, Consumer...
//!                     ▲                                                       └─► Feed ─► a slow observer
//!  caller's thread: watchdog
//! ```

mod consumer;
mod engine;
mod feed;
mod guard;
mod interrupts;
mod lockstep;
mod metronome;
mod real_time;
mod scheduling;
mod stopwatch;
mod system;
#[cfg(test)]
mod tests;

pub use consumer::Consumer;
pub use engine::{Finished, Rig};
pub use feed::{Feed, feed};
pub use guard::{Guard, exit_on_ctrl_c};
pub use interrupts::Interrupts;
pub use lockstep::run_in_lockstep;
pub use real_time::run_in_real_time;
pub use stopwatch::{Lap, Stopwatch};

/// A loop that completes no cycle for this long is taken to hang.
const HANG_S: f64 = 0.5;
