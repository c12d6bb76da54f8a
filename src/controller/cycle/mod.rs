//! One tick: estimate, supervise, control, limit. Pure.
//!
//! The cycle reads no clock, does no I/O, takes no lock and allocates nothing, and it cannot tell
//! which plant it drives. Exact replay and seeded fault tests depend on that.
//!
//! After a sleep the processor's caches may be cold, and the compute time is then mostly that of fetching
//! code. So whatever every cycle runs before its command is `#[inline(always)]`, which keeps it on a few
//! adjacent pages, and large functions that only some cycles run are `#[inline(never)]` or `#[cold]`. For the
//! same reason the usual cycle takes its sines and exponentials from the `libm` crate, not the C library.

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
