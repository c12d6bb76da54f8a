//! Runs the cycle against a plant: in lockstep, or on its own thread in real time.
//!
//! ```text
//!  messages ───┐            ┌─► latest-value cell ─► status, verdict, latch     never dropped
//!              ├─► Engine ──┤
//!  Interrupts ─┘     ▲      └─► queue ─► observer ─► sinks                      may drop, and counts it
//!                 watchdog
//! ```

mod control_loop;
#[cfg(has_cycle_section)]
mod cycle_code;
mod engine;
mod guard;
mod injected;
mod interrupts;
mod law_port;
mod run_log;
mod scheduling;
mod sink;
mod snapshot;
mod stopwatch;
mod system;
#[cfg(test)]
mod tests;
mod ticker;
mod watchdog;

pub use control_loop::{ControlLoop, Pace};
pub use engine::{Engine, Instruction, Message, OutgoingEntry, Task};
pub use guard::{Guard, exit_on_ctrl_c};
pub use interrupts::{Interrupts, StopCount};
pub use law_port::{Answer, LawChannel, LawPort, LawReport};
pub use run_log::{LoggedFault, RunLog};
pub use sink::{Sink, SinkQueue};
pub use snapshot::{Snapshot, SnapshotCell};
pub use stopwatch::{CycleTiming, Stopwatch};
pub use system::end_with_this_thread;
