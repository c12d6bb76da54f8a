//! The daemon's logic, as a pure state machine: inputs in, actions out. It reads no clock and waits for nothing.

mod lease;
mod machine;
mod messages;
#[cfg(test)]
mod tests;

pub use lease::ANONYMOUS;
pub use machine::{Activity, Supervisor};
pub use messages::*;
