//! One tick: estimate, supervise, control, limit. Pure.
//!
//! The cycle reads no clock, does no I/O, takes no lock and allocates nothing, and it cannot tell
//! which plant it drives. Exact replay and seeded fault tests depend on that.

mod arming;
mod compensation;
mod context;
mod despin;
mod exchange;
mod monitors;
mod payloads;
mod phase;
mod row;
mod stop;
#[cfg(test)]
mod tests;
mod tick;

pub use tick::Cycle;
